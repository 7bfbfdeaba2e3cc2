"""The two ways in which an import fails."""

from treegen.base.errors import TreegenError, UnsupportedError


class MismatchError(TreegenError):
    """An imported model and its source library predict differently."""


def refuse(what: str, cure: str) -> UnsupportedError:
    return UnsupportedError(f"Cannot import {what} exactly. {cure}")
