"""The example apps of `@perdure/client`. They are slow to start, so one story has every case."""

import os
import re
import shutil
import subprocess
import uuid
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support import (
    ROOT,
    TIMEOUT,
    Hold,
    HttpError,
    call,
    free_port,
    need,
    wait_for,
    write_project,
)
from tests.support.npm_package import SOURCE, app_with_package
from tests.support.system import run, wait_for_port

EXAMPLES = SOURCE / "examples"
RECIPES = [
    "copilotkit/runtime.js",
    "copilotkit/chat.tsx",
    "copilotkit/markdown.tsx",
    "assistant-ui/chat.tsx",
]


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_manual_prints_the_recipe_that_is_run(recipe):
    source = (EXAMPLES / recipe).read_text()
    assert f'title="{recipe}"\n{source}```' in (ROOT / "docs/clients.md").read_text()
    assert len(source.splitlines()) <= 10


class Node:
    """The examples' own server, which has CopilotKit's runtime."""

    def __init__(self, folder, port, perdure_url):
        self.folder, self.port, self.url = folder, port, f"http://127.0.0.1:{port}"
        self.env = {"PORT": str(port), "PERDURE_URL": perdure_url, "DO_NOT_TRACK": "1"}

    def start(self):
        command = [need("node"), "serve.js"]
        self.process = subprocess.Popen(command, cwd=self.folder, env=os.environ | self.env)
        wait_for_port(self.port, self.process)

    def kill(self):
        self.process.kill()
        self.process.wait(TIMEOUT)


class Tab:
    def __init__(self, context, url, key):
        self.page, self.url, self.thread = context.new_page(), url, url.partition("#")[2]
        self.page.add_init_script(f"sessionStorage.setItem('key', '{key}')")
        self.page.goto(url)
        self.box = self.page.get_by_placeholder("Type a message...")

    @property
    def messages(self):
        return self.page.locator(self.MESSAGES)

    def sees(self, text):
        expect(self.messages.filter(has_text=text)).to_have_count(1)

    def lacks(self, text):
        expect(self.messages.filter(has_text=text)).to_have_count(0)

    def rests_at(self, text):
        expect(self.messages.last).to_contain_text(text)
        expect(self.stop_button).to_have_count(0)

    def say(self, text):
        self.box.fill(text)
        self.page.locator(self.SEND).click()
        self.sees(text)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    @property
    def stop_button(self):
        return self.page.locator(self.STOP)


class CopilotKitTab(Tab):
    APP = "copilotkit"
    MESSAGES = "[data-testid=copilot-user-message], [data-testid=copilot-assistant-message]"
    SEND = "[data-testid=copilot-send-button]:not(:has(.lucide-square))"
    STOP = "[data-testid=copilot-send-button]:has(.lucide-square)"


class AssistantUiTab(Tab):
    APP, MESSAGES = "assistant-ui", ".user, .assistant"
    SEND, STOP = "button:text-is('Send')", "button:text-is('Stop')"


class Shop:
    """Perdure with sign-in on, the examples' server, and a browser."""

    def __init__(self, server, node, model, context):
        self.server, self.node, self.model, self.context = server, node, model, context
        self.keys = {
            "ann": server.key("ann", "--tenant", "acme"),
            "admin": server.key("meg", "--tenant", "acme", "--admin"),
            "stranger": server.key("ann", "--tenant", "other"),
        }
        self.ann, self.admin = (server.as_user(self.keys[name]) for name in ("ann", "admin"))

    def open(self, kind, thread=None, who="ann"):
        url = f"{self.node.url}/{kind.APP}#{thread or uuid.uuid4()}"
        return kind(self.context, url, self.keys[who])

    def latest_run(self, tab):
        return self.ann.json("GET", f"/api/runs?threadId={tab.thread}")["items"][0]

    def open_approval(self):
        [approval] = self.admin.json("GET", "/api/approvals")["items"]
        return f"/api/approvals/{approval['id']}"


@pytest.fixture
def shop(browser, serve, model, tmp_path):
    folder = app_with_package(tmp_path)
    shutil.copytree(
        EXAMPLES, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("dist", ".*")
    )
    port = free_port()
    project = write_project(folder / "project", {}, model)
    server = serve(project, wait=False, auth="keys", cors_origins=[f"http://127.0.0.1:{port}"])
    run(need("node"), "build.js", cwd=folder)
    node, errors, outside = Node(folder, port, server.url), [], []
    with ExitStack() as stack:
        node.start()
        stack.callback(node.kill)
        context = stack.enter_context(browser.new_context(reduced_motion="reduce"))
        context.set_default_timeout(TIMEOUT * 1000 / 2)
        context.on("weberror", lambda failure: errors.append(failure.error.stack))
        context.on("console", lambda message: print(message.text))
        is_ours = re.compile(rf"({node.url}|{server.url})/|data:|blob:").match
        context.on("request", lambda request: is_ours(request.url) or outside.append(request.url))
        yield Shop(server.wait_until_ready(), node, model, context)
    assert (errors, outside) == ([], [])


def streams_on_a_new_thread(shop, tab):
    shop.model.reply("Hello ", held := Hold(), "there.")
    tab.say("Good morning")
    tab.sees("Hello")
    expect(tab.stop_button).to_be_visible()
    held.release()
    tab.rests_at("Hello there.")


def runs_a_front_end_tool(shop, tab):
    shop.model.reply(call("set_title", title="Parcels")).reply("It has a name now.")
    tab.say("Name this tab")
    tab.rests_at("It has a name now.")
    expect(tab.page).to_have_title("Parcels")
    assert shop.model.last.results == ["The title is set."]


def approves_after_a_reload(shop, tab):
    shop.model.reply(call("refund", amount=5)).reply("Five are on their way.")
    tab.say("I want five back")
    expect(tab.button("Approve")).to_be_visible()
    tab.page.reload()
    tab.button("Approve").click()
    tab.rests_at("Five are on their way.")
    assert shop.model.last.results[-1] == "Refunded 5."


def answers_a_question(shop, tab):
    shop.model.reply(call("ask_user", question="Which parcel?")).reply("It left today.")
    tab.say("Where is it?")
    tab.page.get_by_label("Which parcel?").fill("The blue one")
    tab.page.keyboard.press("Enter")
    tab.rests_at("It left today.")
    assert "The blue one" in shop.model.last.results[-1]


def stops_the_run_on_the_server(shop, tab):
    shop.model.reply("Once upon", Hold())
    tab.say("Tell a story")
    tab.sees("Once upon")
    tab.stop_button.click()
    tab.rests_at("Once upon")
    assert shop.latest_run(tab)["status"] == "cancelled"
    wait_for(lambda: shop.model.last.aborted)


def goes_on_after_a_reload_in_mid_answer(shop, tab):
    shop.model.reply("Half ", held := Hold(), "and half.", call("set_title", title="Reloaded"))
    shop.model.reply("Renamed once more.")
    tab.say("Take your time")
    tab.sees("Half")
    tab.page.reload()
    tab.sees("Hello there.")
    tab.sees("Half")
    held.release()
    tab.rests_at("Renamed once more.")
    tab.sees("Half and half.")
    expect(tab.page).to_have_title("Reloaded")


def shows_another_persons_approval(shop, tab):
    shop.model.reply(call("refund", amount=500)).reply("Meg has ", held := Hold(), "agreed.")
    tab.say("I want much more back")
    expect(tab.button("Approve")).to_be_visible()
    shop.admin.json("POST", shop.open_approval(), {"approved": True})
    tab.sees("Meg has")
    expect(tab.button("Approve")).to_have_count(0)
    held.release()
    tab.rests_at("Meg has agreed.")
    shop.model.reply("You are welcome.")
    tab.say("Thank you")
    tab.rests_at("You are welcome.")


def puts_a_withdrawn_approval_away(shop, tab):
    shop.model.reply(call("refund", amount=7))
    tab.say("And seven")
    expect(tab.button("Approve")).to_be_visible()
    shop.admin.json("POST", f"/api/runs/{shop.latest_run(tab)['id']}/cancel")
    expect(tab.button("Approve")).to_have_count(0)


def shows_and_stops_a_turn_from_elsewhere(shop, tab):
    shop.model.reply("On the phone", Hold())
    elsewhere = shop.ann.submit("Calling in", threadId=tab.thread)
    tab.sees("Calling in")
    tab.sees("On the phone")
    tab.stop_button.click()
    tab.rests_at("On the phone")
    assert shop.ann.wait_for_run(elsewhere["runId"])["status"] == "cancelled"


def shows_a_second_tenant_nothing(shop, tab):
    stranger = shop.open(type(tab), tab.thread, "stranger")
    shop.model.reply("We have not met.")
    stranger.say("What did I say?")
    stranger.rests_at("We have not met.")
    expect(stranger.messages).to_have_count(2)
    assert shop.model.last.texts("user") == ["What did I say?"]
    stranger.page.close()
    tab.lacks("We have not met.")


def lets_no_one_else_through_the_runtime(shop, tab):
    shop.model.reply("The PIN is ", held := Hold(), "4711.")
    tab.say("A secret, please")
    tab.sees("The PIN is")
    agent, run_id = f"{shop.node.url}/copilot/agent/default", shop.latest_run(tab)["id"]
    asked = {"threadId": tab.thread, "runId": "r", "messages": [], "tools": [], "context": []}
    for other in (shop.server.as_user(shop.keys["stranger"]), shop.server):
        assert "PIN" not in other.post(f"{agent}/connect", json=asked).text
        for scope in ({}, {"runId": run_id}):
            assert not other.post(f"{agent}/stop/{tab.thread}", json=scope).json().get("stopped")
    held.release()
    tab.rests_at("The PIN is 4711.")


def answers_a_delegates_two_approvals(shop, tab):
    shop.model.reply(call("agent_clerk", input="Refund both."))
    shop.model.reply(call("refund", amount=1), call("refund", amount=2))
    shop.model.reply("One of two.").reply("The clerk paid one.")
    tab.say("Ask the clerk")
    expect(tab.button("Approve")).to_have_count(2)
    tab.button("Approve").first.click()
    tab.button("Deny").last.click()
    tab.rests_at("The clerk paid one.")
    assert [result == "Refunded 1." for result in shop.model.requests[-2].results] == [True, False]


def outlives_perdure(shop, tabs):
    for tab in tabs:
        shop.model.reply("A first attempt", Hold())
        tab.say("Are you there?")
        tab.sees("A first attempt")
    shop.server.kill()
    held = Hold()
    for _ in tabs:
        shop.model.reply("A second ", held, "attempt.")
    shop.server.start()
    for tab in tabs:
        tab.sees("A second")
        tab.lacks("A first attempt")
    held.release()
    for tab in tabs:
        tab.rests_at("A second attempt.")


def outlives_the_runtime(shop, tab):
    shop.model.reply("Node is ", held := Hold(), "back.")
    tab.say("And now?")
    tab.sees("Node is")
    shop.node.kill()
    held.release()
    shop.node.start()
    tab.rests_at("Node is back.")
    tab.sees("Hello there.")
    shop.model.reply("All is well.")
    tab.say("Glad to hear")
    tab.rests_at("All is well.")


def regenerates_and_edits_after_a_failure(shop, tab):
    shop.model.reply(HttpError(401)).reply("Better now.").reply("Blue.")
    tab.say("Pick a number")
    expect(tab.page.get_by_role("alert")).to_contain_text("401")
    tab.button("Regenerate").last.click()
    tab.rests_at("Better now.")
    tab.button("Edit").last.click()
    tab.page.get_by_label("Edited message").fill("Pick a colour")
    tab.button("Save").click()
    tab.rests_at("Blue.")
    tab.lacks("Better now.")
    assert shop.model.last.texts("user")[-2:] == ["Are you there?", "Pick a colour"]


def leaves_an_approval_for_a_new_message(shop, tab):
    shop.model.reply(call("refund", amount=9)).reply("As you wish.")
    tab.say("And nine")
    expect(tab.button("Approve")).to_be_visible()
    tab.say("Never mind")
    tab.rests_at("As you wish.")
    assert shop.admin.json("GET", "/api/approvals")["items"] == []


def leaves_another_tabs_tool_alone(shop, tab):
    shop.model.reply("Renaming.", call("set_title", title="Not mine"))
    tools = [{"name": "set_title", "description": "", "parameters": {}}]
    asked = shop.ann.chat("Rename the other", threadId=tab.thread, tools=tools)
    tab.rests_at("Renaming.")
    assert shop.latest_run(tab)["id"] == asked.run_id
    shop.model.reply("Still here.")
    tab.say("Anyone?")
    tab.rests_at("Still here.")
    assert tab.page.title() != "Not mine"


def catches_up_when_it_is_shown_again(shop, tab):
    hide = """hidden => {
        Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    tab.page.evaluate(hide, True)
    with tab.page.expect_response(re.compile("follow=true")):
        tab.page.evaluate(hide, False)
    with tab.page.expect_event("requestfailed", lambda request: "follow=true" in request.url):
        tab.page.evaluate(hide, True)
    shop.model.reply("While you were away.")
    shop.ann.generate("Meanwhile", threadId=tab.thread)
    tab.page.evaluate(hide, False)
    tab.rests_at("While you were away.")


def forgets_a_deleted_thread(shop, tab):
    shop.ann.json("DELETE", f"/api/threads/{tab.thread}")
    expect(tab.messages).to_have_count(0)


@pytest.mark.timeout(600)  # It may have to install the libraries.
def test_a_day_in_both_chats(shop):
    copilotkit, assistant_ui = tabs = [shop.open(CopilotKitTab), shop.open(AssistantUiTab)]
    for tab in tabs:
        streams_on_a_new_thread(shop, tab)
        runs_a_front_end_tool(shop, tab)
        approves_after_a_reload(shop, tab)
        answers_a_question(shop, tab)
        answers_a_delegates_two_approvals(shop, tab)
        stops_the_run_on_the_server(shop, tab)
        goes_on_after_a_reload_in_mid_answer(shop, tab)
        shows_another_persons_approval(shop, tab)
        puts_a_withdrawn_approval_away(shop, tab)
        shows_and_stops_a_turn_from_elsewhere(shop, tab)
        shows_a_second_tenant_nothing(shop, tab)
    outlives_perdure(shop, tabs)
    outlives_the_runtime(shop, copilotkit)
    lets_no_one_else_through_the_runtime(shop, copilotkit)
    regenerates_and_edits_after_a_failure(shop, assistant_ui)
    leaves_an_approval_for_a_new_message(shop, assistant_ui)
    leaves_another_tabs_tool_alone(shop, assistant_ui)
    catches_up_when_it_is_shown_again(shop, assistant_ui)
    for tab in tabs:
        forgets_a_deleted_thread(shop, tab)
