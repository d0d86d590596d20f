"""A stock Chromium or Firefox, driven through WebDriver as a user would drive it."""

import json
import os
import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pytest
from selenium import webdriver
from selenium.common.exceptions import TimeoutException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

PATIENCE = 40  # seconds, which only a failing test waits out
SPY = Path(__file__).with_name("spy.js").read_text("utf-8")
DOWN, UP, SPACE, TAB, ENTER = Keys.ARROW_DOWN, Keys.ARROW_UP, " ", Keys.TAB, Keys.ENTER

in_both_browsers = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)


def _program(*names):
    give_up = pytest.fail if os.environ.get("VOXTRACT_REQUIRE_BROWSERS") else pytest.skip
    return next(filter(None, map(shutil.which, names)), None) or give_up(f"{names[0]} is not installed")


def chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = _program("chromium", "chromium-browser")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in ("--headless", "--disable-gpu", "--disable-component-update", *["--no-sandbox"] * as_root):
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    options.add_experimental_option("perfLoggingPrefs", {"enableNetwork": True, "enablePage": False})
    return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))


def firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.set_preference("media.cubeb.force_mock_context", True)  # or no sound starts where there is no sound card
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


class Page:
    """Each `expect` waits for its condition, so that a slow machine changes no result."""

    def __init__(self, driver, downloads):
        self.driver, self.downloads, self.troubles = driver, downloads, []

    def open(self, path):
        self.collect_troubles()
        self.driver.get(path.as_uri())
        self.run(SPY)
        return self

    def reload(self):
        self.collect_troubles()
        self.driver.refresh()
        self.run(SPY)

    def collect_troubles(self):
        self.troubles += self.run("return window.spy?.errors.splice(0) ?? []")
        if self.driver.name == "chrome":
            self.troubles += [each["message"] for each in self.driver.get_log("browser")]
            self.troubles += [url for url in self._requests() if not url.startswith(("file:", "data:", "blob:"))]

    def _requests(self):
        events = (json.loads(each["message"])["message"] for each in self.driver.get_log("performance"))
        return [each["params"]["request"]["url"] for each in events if each["method"] == "Network.requestWillBeSent"]

    @contextmanager
    def narrowed(self, width, height):
        """Chromium's window goes no narrower than 500 pixels, but the page within it can."""
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        try:
            self.expect("[innerWidth, innerHeight]", [width, height])
            yield
        finally:
            self.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})

    def resize(self, width, height):
        """To that size of the page itself."""
        more_wide, more_high = self.run("return [outerWidth - innerWidth, outerHeight - innerHeight]")
        self.driver.set_window_size(width + more_wide, height + more_high)
        self.expect("[innerWidth, innerHeight]", [width, height])

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def value(self, expression):
        return self.run(f"const $ = (id) => document.getElementById(id); return {expression}")

    def imported(self, module, expression):
        """An `expression` of the exports of one of the page's modules, as `m`."""
        self.run(
            "window.found = undefined; const script = document.createElement('script'); script.type = 'module';"
            "script.textContent = arguments[0]; document.head.append(script); script.remove()",
            f'import * as m from "{module}"; window.found = [{expression}];',
        )
        return self.expect("window.found", bool)[0]

    def until(self, read, wanted, what="it"):
        """`wanted` is a value, or a test of one."""
        found = []

        def is_met(_):
            found[:] = [read()]
            return wanted(found[0]) if callable(wanted) else found[0] == wanted

        try:
            WebDriverWait(self.driver, PATIENCE, 0.02).until(is_met)
        except TimeoutException:
            pytest.fail(f"{what} is {found[0]!r}, and not {wanted!r}", pytrace=True)
        return found[0]

    def expect(self, expression, wanted=True):
        return self.until(lambda: self.value(expression), wanted, expression)

    def expect_text(self, selector, part):
        self.until(
            lambda: self.texts(selector), lambda texts: any(part in each for each in texts), f"{part!r}: {selector}"
        )

    def texts(self, selector):
        """Of the elements that are shown."""
        shown = "[...document.querySelectorAll(arguments[0])].filter((each) => each.checkVisibility())"
        return self.run(f"return {shown}.map((each) => each.innerText)", selector)

    def is_in_sight(self, selector):
        return self.run("return spy.isInSight(document.querySelector(arguments[0]))", selector)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def click(self, selector):
        self.find(selector).click()

    def choose(self, selector, text):
        """The menu keeps the focus, as it does for someone who uses the keyboard."""
        self.run("arguments[0].focus()", self.find(selector))
        Select(self.find(selector)).select_by_visible_text(text)

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def type(self, selector, *keys):
        """In place of the field's text."""
        self.click(selector)
        ActionChains(self.driver).key_down(Keys.CONTROL).send_keys("a").key_up(Keys.CONTROL).send_keys(*keys).perform()

    def mouse(self, selector, *places, click=True):
        """Click at one place or drag through several, in pixels from the element's corner."""
        left, top = self.run(
            "const { x, y } = arguments[0].getBoundingClientRect(); return [x, y]", self.find(selector)
        )
        actions = ActionChains(self.driver, duration=0)
        for number, (x, y) in enumerate(places):
            actions.w3c_actions.pointer_action.move_to_location(round(left + x), round(top + y))
            if click and number == 0:
                actions.w3c_actions.pointer_action.pointer_down()
        if click:
            actions.w3c_actions.pointer_action.pointer_up()
        actions.perform()

    def scroll(self, selector, pixels):
        ActionChains(self.driver).scroll_from_origin(
            ScrollOrigin.from_element(self.find(selector)), 0, pixels
        ).perform()

    def sounds(self, count):
        """The seconds and peak of each piece of sound that has been started, once there are so many."""
        return self.expect("spy.sounds", lambda sounds: len(sounds) >= count)

    def download(self, destination):
        """The decisions, as a table of text. The file is moved to `destination`, and dated now."""
        self.click("#export")

        def whole():
            files = list(self.downloads.iterdir())
            return files if len(files) == 1 and files[0].suffix == ".csv" and files[0].stat().st_size else None

        shutil.move(self.until(whole, bool, "the download")[0], destination)
        os.utime(destination, (time.time(),) * 2)
        return pl.read_csv(destination, infer_schema=False)
