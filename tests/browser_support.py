"""Headless Chromium, for the tests of the report and of the review page."""

from contextlib import contextmanager

from support import program

HOSTILE = "</script><img src=x onerror=alert(1)><b>$x_1$</b><media>"


@contextmanager
def chromium():
    path = program("chromium", "chromium-browser", "google-chrome")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-quic", "--disable-component-update"]
        with playwright.chromium.launch(executable_path=path, args=flags) as launched:
            yield launched
