"""What every page must pass: axe-core in both themes, the keyboard, and the width of a phone."""

from pathlib import Path

from tests.browser.steps import OVERFLOWING, PHONE
from tests.support.system import npm_installed

PACKAGES = Path(__file__).with_name("package.json")
DESKTOP = {"width": 1280, "height": 800}
AXE = """async (options) => {
    const { violations } = await axe.run({ ...options, resultTypes: ["violations"] });
    return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}"""
ON_A_PHONE = {"runOnly": ["color-contrast", "scrollable-region-focusable"]}
# Whatever a pointer can use has to be a stop of the Tab key. axe-core sees no handlers.
FOR_POINTERS_ALONE = """() => [...document.querySelectorAll("main *, dialog *")]
    .filter((each) => each.onclick || each.matches("a, button, summary, input, select, textarea"))
    .filter((each) => each.checkVisibility() && each.tabIndex < 0 && !each.querySelector("a[href]"))
    .map((each) => `no keyboard: ${each.outerHTML.slice(0, 150)}`)"""
RAW_TEXT = r"""() => document.body.innerText
    .match(/\[object \w+\]|\b(undefined|NaN|Invalid Date)\b/g) ?? []"""


def faults_of(console):
    """Of what is on the page now: in light on a desktop, and in dark on a phone."""
    page = console.page
    console.settle()
    if not page.evaluate("'axe' in window"):
        page.evaluate((npm_installed(PACKAGES) / "node_modules/axe-core/axe.min.js").read_text())
    found = page.evaluate(AXE, {}) + page.evaluate(FOR_POINTERS_ALONE) + page.evaluate(RAW_TEXT)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size(PHONE)
    found += page.evaluate(AXE, ON_A_PHONE)
    found += [f"too wide: {name}" for name in page.evaluate(OVERFLOWING)]
    page.emulate_media(color_scheme="light")
    page.set_viewport_size(DESKTOP)
    return found
