"""Headless browsers, and credit-g split into training and fresh rows."""

import os
import shutil
from importlib.util import find_spec

import pytest

from tests.audit.browsers import Chromium, Firefox
from tests.paths import EXAMPLES

OFFLINE = (
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)


def program(name, module=None):
    """The path of a program that a test needs, along with the module that drives it."""
    path = shutil.which(name)
    if not path or (module and not find_spec(module)):
        stop = pytest.fail if os.environ.get("TREEGEN_REQUIRE_ENGINES") == "1" else pytest.skip
        stop(f"needs {name} on PATH" + (f", and {module}" if module else ""))
    return path


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium", "playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield launched
        launched.close()


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def window(request, tmp_path_factory):
    if request.param == "chromium":
        yield Chromium(request.getfixturevalue("browser"))
        return
    firefox = program("firefox-esr", "marionette_driver")
    from marionette_driver.marionette import Marionette

    folder = tmp_path_factory.mktemp("firefox")
    private = {"workspace": str(folder), "gecko_log": str(folder / "log")}
    marionette = Marionette(bin=firefox, app="fxdesktop", port=0, headless=True, **private)
    try:
        marionette.start_session()
        yield Firefox(marionette)
    finally:
        marionette.cleanup()


@pytest.fixture(scope="session")
def pdftotext():
    return program("pdftotext")


@pytest.fixture
def show(browser, tmp_path):
    """Open HTML from a file. A script error, a dialog or a request for anything else fails."""
    page, trouble = browser.new_page(offline=True), []
    file = tmp_path / "report.html"
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url == file.as_uri() or trouble.append(request.url))

    def open_page(html):
        file.write_bytes(html.encode())
        page.goto(file.as_uri())
        return page

    yield open_page
    page.close()
    assert not trouble


@pytest.fixture(scope="session")
def credit(tmp_path_factory):
    """The paths of 700 training rows and of 300 fresh ones."""
    header, *rows = (EXAMPLES / "credit-g.csv").read_text().splitlines(keepends=True)
    folder = tmp_path_factory.mktemp("credit")
    (folder / "train.csv").write_text("".join([header, *rows[:700]]))
    (folder / "fresh.csv").write_text("".join([header, *rows[700:]]))
    return folder / "train.csv", folder / "fresh.csv"
