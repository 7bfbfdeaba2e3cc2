"""Chromium and Firefox behind one small interface, for tests of layout."""

import base64

A4 = {"width": 21.0, "height": 29.7}  # in centimetres
HEIGHT = 800


class Chromium:
    def __init__(self, browser):
        self._page = browser.new_page(offline=True)

    def open(self, file, width, fragment=""):
        self._page.goto("about:blank")
        self._page.set_viewport_size({"width": width, "height": HEIGHT})
        self._page.goto(file.as_uri() + fragment)

    def run(self, function):
        return self._page.evaluate(function)

    def tab_back(self):
        self._page.keyboard.press("Shift+Tab")

    def picture(self):
        return self._page.screenshot()

    def printed(self, file):
        self.open(file, 1280)
        return self._page.pdf(format="A4")


class Firefox:
    def __init__(self, marionette):
        self._driver = marionette
        marionette.set_window_rect(width=1400, height=HEIGHT + 200)

    def open(self, file, width, fragment=""):
        """In a frame, because Firefox's window cannot be as narrow as a phone."""
        frame = file.with_suffix(".frame.html")
        size = f'width="{width}" height="{HEIGHT}" style="border:0"'
        frame.write_text(f'<iframe src="{file.name}{fragment}" {size}></iframe>')
        self._driver.navigate("about:blank")
        self._driver.navigate(frame.as_uri())
        self._driver.switch_to_frame(0)

    def run(self, function):
        return self._driver.execute_script(f"return ({function})()", sandbox=None)

    def tab_back(self):
        from marionette_driver.keys import Keys

        keys = self._driver.actions.sequence("key", "keyboard")
        keys.key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(Keys.SHIFT).perform()

    def picture(self):
        return self._driver.screenshot(format="binary", full=False)

    def printed(self, file):
        self._driver.navigate(file.as_uri())
        options = {"page": A4, "background": True, "shrinkToFit": False}
        return base64.b64decode(self._driver._send_message("WebDriver:Print", options, key="value"))
