"""Compiling and running the Go export."""

from collections.abc import Mapping, Sequence

from treegen.exporters.code.typed.go import GO
from treegen.roundtrip.runners.compiled import Command, CompiledRunner


class GoRunner(CompiledRunner):
    tools = {"go": "Go 1.18 or later"}
    # For this machine and with what is on it, whatever the user builds for.
    environment = {
        **dict.fromkeys(("GOOS", "GOARCH", "GOFLAGS"), ""),
        "GO111MODULE": "on",
        "GOPROXY": "off",
        "GOWORK": "off",
    }

    def files(self) -> Mapping[str, str]:
        return {
            "go.mod": "module driver\n\ngo 1.18\n",
            "model/model.go": self.export.text,
            "driver.go": self.driver("driver.go.j2", GO),
        }

    def commands(self) -> Sequence[Command]:
        return [["go", "build", "-buildvcs=false", "-o", "driver.exe", "."], ["driver.exe"]]
