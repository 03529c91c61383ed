"""Headless Chromium for the tests of any page. Import both fixtures: `browser` and `visit`."""

import shutil
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import pytest

PATIENCE = 15
"""Seconds for which a test waits for a page. Slow work, such as compiling, must be done before."""
DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 375, "height": 700}


@dataclass
class Visit:
    """An open page, and everything it did that it should not have."""

    page: object
    errors: list = field(default_factory=list)
    """Console errors, uncaught exceptions and dialogs."""
    requests: list = field(default_factory=list)
    """Requests to anywhere but the page's own file or server. They are stopped."""

    def wait_for_charts(self):
        self.page.wait_for_selector("body[data-drawn]", state="attached")


@pytest.fixture(scope="module")
def browser():
    """Chromium from the PATH. Tests that need it are skipped where there is none."""
    playwright = pytest.importorskip("playwright.sync_api")
    names = ("chromium", "chromium-browser", "google-chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        pytest.skip("Chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=executable)
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser):
    """`visit(url, **options)` opens a page in a context of its own, with Playwright's options."""
    contexts = []

    def open_page(url, **options):
        contexts.append(browser.new_context(**{"viewport": DESKTOP, **options}))
        contexts[-1].set_default_timeout(PATIENCE * 1000)
        seen = Visit(contexts[-1].new_page())

        def screen(route):
            target, home = urlsplit(route.request.url), urlsplit(url)
            if target == home or (home.netloc and target.netloc == home.netloc):
                route.continue_()
            else:
                seen.requests.append(route.request.url)
                route.abort()

        seen.page.route("**/*", screen)
        seen.page.on("console", lambda note: note.type == "error" and seen.errors.append(note.text))
        seen.page.on("pageerror", lambda error: seen.errors.append(str(error)))
        seen.page.on("dialog", lambda box: (seen.errors.append(box.message), box.dismiss()))
        seen.page.goto(url)
        return seen

    yield open_page
    for context in contexts:
        context.close()
