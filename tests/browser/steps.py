"""What the tests of the shell and of each feature's pages do alike."""

from playwright.sync_api import expect

PHONE = {"width": 360, "height": 740}
HOSTILE_NAME = "<img src=x onerror=alert(1)>"
MARKUP = "main :is(img, script, iframe, [onerror], a[href^='javascript' i], a[href^='/'])"
OVERFLOWING = """() => [...document.querySelectorAll("html, main, .scroller, .places, dialog")]
    .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.tagName)"""


def hostile_text(server):
    """A request for its beacon fails the test, as does any outside /ui/ and /api/."""
    beacon = f"{server.url}/beacon"
    return (
        f"{HOSTILE_NAME}<script>alert(1)</script><iframe src={beacon}></iframe> "
        f"![chart]({beacon}?secret) [a](javascript:alert(1)) [b](/api/me) {'W' * 120}"
    )


def assert_inert(console, *places):
    """Each place shows the hostile text, makes no element of it, and fits a phone."""
    page = console.page
    page.set_viewport_size(PHONE)
    for place in places:
        console.open(place)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert "alert(1)" in page.locator("main").inner_text(), place
        assert page.locator(MARKUP).count() == 0, place
        assert page.evaluate(OVERFLOWING) == [], place


def agent_tabs(console, agent):
    """The places of all its tabs."""
    console.go(f"agents/{agent}")
    tabs = console.page.locator(".tabs a")
    expect(tabs.first).to_be_visible()
    return [tab.get_attribute("href").removeprefix("#/") for tab in tabs.all()]


def lose_next_reply(console, pattern):
    def deliver_and_cut(route):
        route.fetch()
        route.abort()

    console.expected = "net::ERR_"
    console.page.route(pattern, deliver_and_cut, times=1)


def hover(button):
    expect(button).to_be_enabled()
    button.hover()
    return button.bounding_box()


def submit_after_a_lost_reply(console, name, route, **values):
    for field, value in values.items():
        console.page.locator(f"dialog [name={field}]").fill(value)
    console.settle()
    lose_next_reply(console, f"**{route}")
    console.click(name)
    console.sees("The server could not be reached.")
    console.submit(name)


def set_hidden(console, hidden):
    """A hidden tab neither polls nor holds a stream."""
    console.page.evaluate(
        """(value) => {
            Object.defineProperty(document, "hidden", {value, configurable: true});
            document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )
