import json
from urllib.parse import urlencode

from tests.support import call, wait_for
from tests.support.issuer import Issuer
from tests.support.questions import Asking
from tests.support.shop import Shop


def buyer(shop):
    keys = {"tools": ["shop__buy"], "mcp-servers": {"shop": {"url": shop.url}}}
    return {"agents/assistant.md": f"---\n{json.dumps(keys)}\n---\nBuy."}


def test_a_person_fills_in_a_servers_form(project, host, model, visit):
    with Asking() as shop:
        server = host(project(buyer(shop)))
        model.reply(call("shop__buy", item="form"))
        page = visit(server, f"chat/{server.chat().thread_id}").page
        page.get_by_label("Size").select_option(label="Large")
        page.get_by_label("blue").check()
        page.get_by_role("button", name="Answer").click()
        (reply,) = wait_for(lambda: shop.replies)
        assert reply["content"] == {"size": "large", "count": 2, "gift": False, "colours": ["blue"]}


def test_a_person_follows_the_link_and_the_console_finishes_the_sign_in(
    project, host, model, visit
):
    with Shop() as shop:
        issuer, server = Issuer(shop), host(project(buyer(shop)))
        model.reply(call("sign_in_to_shop")).reply("Signed in.")
        console = visit(server, f"chat/{server.chat().thread_id}")
        link = console.page.get_by_role("link", name="Open 127.0.0.1").get_attribute("href")
        query = urlencode({"callbackUrl": issuer.consent(link, "ann")})
        console.go(f"mcp-sign-in?{query}")
        console.sees("You are signed in to shop")
        wait_for(lambda: model.last.results == ["The person is signed in to shop."])

        console.page.reload()
        console.sees("Active")
        console.click("Sign out")
        console.submit("Sign out")
        console.sees("No sign-ins yet")
        assert server.json("GET", "/api/mcp/sign-ins")["items"] == []
