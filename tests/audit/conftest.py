"""A headless browser, and credit-g split into training and fresh rows."""

import os
import shutil
from importlib.util import find_spec

import pytest

from tests.paths import EXAMPLES

OFFLINE = (
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium or not find_spec("playwright"):
        stop = pytest.fail if os.environ.get("TREEGEN_REQUIRE_ENGINES") == "1" else pytest.skip
        stop("needs Playwright, and chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield launched
        launched.close()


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
