import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)  # A first edit may have kernels to compile.


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens an address. A script error, a breach of the page's policy or a stray request fails the test."""
    context, faults = browser.new_context(), []

    def open_page(address, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", faults.append)
        # The server answers a refused edit with status 400, which the browser logs.
        page.on(
            "console", lambda m: m.type == "error" and "status of 400" not in m.text and faults.append(m.text)
        )
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.goto(address)
        page.locator("#documents h2").wait_for()
        return page

    yield open_page
    context.close()
    assert faults == []
