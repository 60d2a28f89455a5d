"""Headless browsers, for the tests of the report and of the review page."""

import os
from contextlib import contextmanager

import pytest

from support import program

HOSTILE = "</script><img src=x onerror=alert(1)><b>$x_1$</b><media>"
# geckodriver switches off updates, telemetry and safe browsing. These are what it leaves.
_KEPT_TO_ITSELF = {
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


@contextmanager
def chromium():
    path = program("chromium", "chromium-browser", "google-chrome")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-quic", "--disable-component-update"]
        with playwright.chromium.launch(executable_path=path, args=flags) as launched:
            yield launched


@contextmanager
def firefox(profile):
    """Playwright cannot drive stock Firefox. Selenium is given both programs, and gets none."""
    browser, driver = program("firefox-esr", "firefox"), program("geckodriver")
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = browser
    for argument in ("-headless", "-profile", str(profile)):
        options.add_argument(argument)
    for name, value in _KEPT_TO_ITSELF.items():
        options.set_preference(name, value)
    # With this variable, Firefox refuses every connection that would leave the machine.
    environment = {**os.environ, "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {
            "SE_OFFLINE": "true",
            "SE_AVOID_STATS": "true",
            "no_proxy": "*",
        }.items():
            patch.setenv(name, value)
        with webdriver.Firefox(
            options, webdriver.FirefoxService(driver, env=environment)
        ) as launched:
            yield launched
