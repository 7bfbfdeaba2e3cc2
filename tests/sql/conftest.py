import os
from contextlib import ExitStack
from functools import cache

import pytest

from tests.sql.engines import Engine
from tests.sql.servers import lacking, started


@pytest.fixture(scope="session")
def url_of():
    with ExitStack() as servers:
        yield cache(lambda name: servers.enter_context(started(name)))


@pytest.fixture
def engine(request, url_of, tmp_path):
    name = request.param
    if absent := lacking(name):
        stop = pytest.fail if os.environ.get("TREEGEN_REQUIRE_ENGINES") == "1" else pytest.skip
        stop(f"{name} needs {' and '.join(absent)}")
    return Engine(name, url_of(name), tmp_path)
