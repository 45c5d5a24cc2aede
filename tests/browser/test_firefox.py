import json
from pathlib import Path

from tests.browser.checks import PACKAGES
from tests.browser.test_chat import FILES
from tests.support import TIMEOUT, call, need
from tests.support.system import npm_installed, run


def test_the_main_path_holds_in_firefox(project, host, model):
    server = host(project(FILES), users=True)
    model.reply(call("refund", order=7)).reply("- Paid ", "**back**")
    script = Path(__file__).with_name("firefox.mjs")
    given = (
        npm_installed(PACKAGES),
        need("firefox-esr"),
        server.url,
        "ada@acme",
        str(TIMEOUT * 1000),
    )

    seen = json.loads(run(need("node"), script, *given, timeout=4 * TIMEOUT))

    assert seen["errors"] == []
    assert (seen["chat"], seen["draft"]) == (["Refund it", "Paid back"], "A draft")
    assert seen["timeline"] == ["refund", "Step 1"]
    assert {"New chat", "Needs you", "Runs", "Agents", "Waits"} <= set(seen["headings"])
    assert model.last.results == ["Refunded 7"]
