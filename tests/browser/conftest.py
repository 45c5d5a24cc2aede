"""The console in Debian's chromium. Any error in a page fails the test that opened it."""

import json
import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import TIMEOUT, need

expect.set_options(timeout=TIMEOUT * 1000 / 2)

# The address bar's pop-ups cost a second of CPU for each window. This list replaces Playwright's
# own, so the later lines repeat those of its features that would use the network or delay input.
UNWANTED = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,SpareRendererForSitePerProcess,"
    "MediaRouter,DialMediaRouteProvider,Translate,OptimizationHints,NetworkTimeServiceQuerying,"
    "AimEnabled,LensOverlay,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PaintHolding"
)
FLAGS = ["--disable-gpu", "--disable-software-rasterizer", f"--disable-features={UNWANTED}"]


@pytest.fixture(scope="module")  # Playwright holds this thread's event loop, which others need.
def browser():
    options = {"executable_path": need("chromium"), "args": FLAGS}
    with sync_playwright() as driver, driver.chromium.launch(**options) as launched:
        yield launched


class Console:
    """A page, with a short way to say what a person does on it."""

    def __init__(self, page, base_url):
        self.page, self.base_url = page, base_url
        self.errors, self.requests = [], []
        self.expected = None  # The browser itself logs each request that fails.
        page.set_default_timeout(TIMEOUT * 1000 / 2)
        page.on("console", self._logged)
        page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        page.on("request", lambda request: self.requests.append(request.url))

    def _logged(self, message):
        expected = self.expected and re.search(self.expected, message.text)
        if message.type in ("error", "warning") and not expected:
            self.errors.append(f"{message.text} at {message.location['url']}")

    @property
    def scope(self):
        """The open dialog, or else the page."""
        return self.page.locator("dialog[open], body:not(:has(dialog[open]))")

    @property
    def answers(self):
        return self.page.locator(".column > .transcript > .assistant > .markdown")

    @property
    def thread_id(self):
        self.page.wait_for_url("**/#/chat/*")
        return self.page.url.rpartition("/")[2]

    def another_tab(self):
        """In the same profile. What goes wrong there counts here."""
        other = Console(self.page.context.new_page(), self.base_url)
        other.errors, other.expected = self.errors, self.expected
        return other

    def go(self, place):
        self.page.goto(f"{self.base_url}/ui/#/{place}")

    def open(self, place):
        """Go there, and wait until it is drawn: anew, if it was open already."""
        self.page.evaluate(
            """(hash) => new Promise((resolve) => {
                addEventListener("hashchange", resolve, {once: true});
                history.replaceState(null, "", "#");
                location.hash = hash;
            }).then(() => {})""",
            f"#/{place}",
        )
        self.settle()

    def button(self, name):
        return self.scope.get_by_role("button", name=name, exact=True)

    def click(self, name):
        self.button(name).click()

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).click()

    def field(self, label):
        return self.scope.get_by_label(re.compile(f"^{re.escape(label)}(?!s)"))

    def submit(self, name, /, **values):
        """Fill in the open dialog by its fields' names, and wait for it to close."""
        for field, value in values.items():
            control = self.page.locator(f"dialog[open] [name={field}]")
            is_select = control.evaluate("control => control.tagName") == "SELECT"
            control.select_option(value) if is_select else control.fill(value)
        self.page.get_by_role("dialog").get_by_role("button", name=name, exact=True).click()
        expect(self.page.get_by_role("dialog")).to_have_count(0)

    def say(self, text):
        box = self.page.locator(".composer textarea")
        box.fill(text)
        box.press("Enter")
        expect(box).to_have_value("")

    def sees(self, text):
        expect(self.scope.get_by_text(text).filter(visible=True).first).to_be_visible()

    def settle(self):
        expect(self.page.locator("main h1, main h2").first).to_be_visible()
        expect(self.page.locator(".loading, .sketch:not(:empty)")).to_have_count(0)


@pytest.fixture
def visit(browser, _servers):
    """`visit(server, place, key=…)` opens the console in a browser profile of its own."""
    opened = []

    def open_console(server, place="chat", key=None, prefix="", **options):
        context = browser.new_context(locale="en-US", reduced_motion="reduce", **options)
        if key:
            name, value = json.dumps(f"perdure.key:{prefix}/"), json.dumps(key)
            context.add_init_script(f"sessionStorage.setItem({name}, {value})")
        opened.append(Console(context.new_page(), server.url + prefix))
        opened[-1].go(place)
        return opened[-1]

    yield open_console
    for console in opened:
        console.page.context.close()
    for console in opened:
        assert console.errors == []
        fetched = (url for url in console.requests if urlsplit(url).scheme != "blob")
        own = (f"{console.base_url}/ui", f"{console.base_url}/api/")
        assert [url for url in fetched if not url.startswith(own)] == []
