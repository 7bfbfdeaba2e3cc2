"""Throwaway PostgreSQL and MariaDB servers, each on a private socket in a temporary folder."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from treegen import TreegenError
from treegen.database.sessions import connect

ENGINES = ("sqlite", "duckdb", "postgres", "mysql", "spark", "clickhouse")
_SEARCH = os.pathsep.join(
    [os.environ.get("PATH", ""), "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
)
_NEEDS = {  # programs, then Python packages
    "sqlite": ((), ()),
    "duckdb": ((), ("duckdb",)),
    "postgres": (("initdb", "postgres"), ("psycopg",)),
    "mysql": (("mariadb-install-db", "mariadbd"), ("pymysql",)),
    "spark": (("java",), ("pyspark",)),
    "clickhouse": ((), ("chdb",)),
}


def lacking(engine):
    """What must be installed before the engine can run."""
    programs, packages = _NEEDS[engine]
    return [p for p in programs if not _program(p)] + [p for p in packages if not find_spec(p)]


@contextmanager
def started(engine):
    """The URL of a new server, or None for an engine that needs no server."""
    if engine not in ("postgres", "mysql"):
        yield None
        return
    # Not pytest's folder: a socket's path must be short, and another user may have to reach it.
    with tempfile.TemporaryDirectory(prefix="treegen-") as folder:
        user = "nobody" if os.geteuid() == 0 else None  # neither server will run as root
        if user:
            shutil.chown(folder, user)
        set_up, serve, url, stop = (_postgres if engine == "postgres" else _mariadb)(folder)
        log = Path(folder, "log")
        with log.open("w") as file:
            how = {"user": user, "cwd": folder, "stdout": file, "stderr": file}
            if subprocess.run(set_up, check=False, **how).returncode:
                raise RuntimeError(log.read_text())
            server = subprocess.Popen(serve, **how)
        try:
            _wait_for(url, server, log)
            yield url
        finally:
            server.send_signal(stop)
            server.wait()


def _program(name):
    return shutil.which(name, path=_SEARCH)


def _postgres(folder):
    data = f"{folder}/data"
    set_up = [_program("initdb"), data, "-U", "tester", "-E", "UTF8", "--no-locale", "--no-sync"]
    serve = [_program("postgres"), "-D", data, "-k", folder, "-F", "-c", "listen_addresses="]
    return set_up, serve, f"postgresql://tester@/postgres?host={folder}", signal.SIGINT


def _mariadb(folder):
    common = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M"]
    set_up = [_program("mariadb-install-db"), *common, "--auth-root-authentication-method=normal"]
    serve = [_program("mariadbd"), *common, f"--socket={folder}/socket", "--skip-networking"]
    serve += [f"--tmpdir={folder}", "--character-set-server=utf8mb4"]
    return set_up, serve, f"mysql://root@/test?unix_socket={folder}/socket", signal.SIGTERM


def _wait_for(url, server, log):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            with connect(url):
                return
        except TreegenError:
            time.sleep(0.1)
    raise RuntimeError(f"The server did not start:\n{log.read_text()}")
