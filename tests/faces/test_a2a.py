"""A2A, through the official SDK."""

import asyncio
import uuid

import httpx
import pytest
from a2a import types
from a2a.client import AgentCardResolutionError, ClientConfig, create_client
from a2a.client.card_resolver import parse_agent_card
from a2a.server.tasks.task_manager import append_artifact_to_task
from a2a.types import TaskState as State
from google.protobuf.json_format import MessageToDict, ParseDict

from tests.faces.conftest import COSTLY, approve, needs, statuses
from tests.server.test_operations import missing_fields
from tests.support import CUT, TIMEOUT, Hold, HttpError, call

ON_POSTGRES = True
both_ways = pytest.mark.parametrize("streaming", [False, True], ids=["whole", "streamed"])


class Peer:
    """Another agent, which folds each stream into a task as the SDK's own server does."""

    def __init__(self, person, agent="assistant", streaming=True, version="1.0", **config):
        headers = {name: value for name, value in person.headers.items() if name == "authorization"}
        limits = httpx.Limits(max_keepalive_connections=0)
        http = httpx.AsyncClient(headers=headers, verify=False, timeout=TIMEOUT, limits=limits)
        self._config = ClientConfig(streaming=streaming, httpx_client=http, **config)
        self._url, self._version = f"{person.url}/api/agents/{agent}", version
        self.task, self.texts = None, []

    async def client(self):
        if self._version == "1.0":
            return await create_client(self._url, self._config)
        card = await self._config.httpx_client.get(f"{self._url}/.well-known/agent-card.json")
        as_of_old = {key: v for key, v in card.json().items() if key != "supportedInterfaces"}
        return await create_client(parse_agent_card(as_of_old), self._config)

    async def send(self, *parts, to=None, metadata=None, **fields):
        parts = [{"text": part} if isinstance(part, str) else part for part in parts or ["Hello"]]
        message = {"messageId": uuid.uuid4().hex, "role": "ROLE_USER", "parts": parts}
        message |= fields | ({"taskId": to.id} if to else {})
        request = ParseDict({"message": message, "metadata": metadata}, types.SendMessageRequest())
        return await self._folded((await self.client()).send_message(request))

    async def subscribe(self, task):
        request = types.SubscribeToTaskRequest(id=task.id)
        return await self._folded((await self.client()).subscribe(request))

    async def get(self, task):
        return await (await self.client()).get_task(types.GetTaskRequest(id=task.id))

    async def cancel(self, task):
        return await (await self.client()).cancel_task(types.CancelTaskRequest(id=task.id))

    async def _folded(self, updates):
        async for update in updates:
            if update.HasField("task"):
                self.task = update.task
            elif update.HasField("artifact_update"):
                append_artifact_to_task(self.task, update.artifact_update)
                self.texts.append(text(self.task))
            else:
                self.task.status.CopyFrom(update.status_update.status)
        return self.task

    async def until(self, condition):
        async with asyncio.timeout(TIMEOUT):
            while not (self.task and condition(self.task)):
                await asyncio.sleep(0.01)
        return self.task


def text(task):
    return "".join(part.text for artifact in task.artifacts for part in artifact.parts)


def told(task):
    return task.status.message.parts[0].text


def asked(task):
    return MessageToDict(task.status.message.parts[1].data)["interrupts"]


async def test_a_card_needs_no_setting_and_follows_access(team):
    team.ann.json("POST", "/api/agents", {"id": "poet", "definition": "Rhyme."})

    card = parse_agent_card(team.ann.json("GET", "/api/agents/poet/.well-known/agent-card.json"))

    assert list(missing_fields(card)) == []
    assert card.security_schemes["bearer"].http_auth_security_scheme.scheme == "bearer"
    assert text(await Peer(team.ann, "poet").send()) == "OK"
    with pytest.raises(AgentCardResolutionError, match="404"):
        await Peer(team.bob, "poet").send()


@both_ways
@pytest.mark.parametrize("version", ["1.0", "0.3"])
async def test_a_task_has_its_answer_and_sources_and_a_context_its_history(
    team, streaming, version
):
    team.model.reply("Looking.", call("cite")).reply("It is ", "so.")
    peer = Peer(team.ann, streaming=streaming, version=version)
    image = {"raw": "AAAA", "mediaType": "image/png"}

    task = await peer.send("See", {"data": {"n": 1}}, image, metadata={"metadata": {"order": "17"}})

    for each in (task, await peer.get(task)):
        assert (text(each), each.status.state) == ("It is so.", State.TASK_STATE_COMPLETED)
        assert MessageToDict(each.artifacts[0].metadata)["sources"] == [
            {"title": "Handbook", "url": f"{team.ann.url}/api/handbook"}
        ]
    assert team.model.last.results == ["Found for {'order': '17'}."]
    see, data, picture = team.model.last.messages[0]["content"]
    assert (see["text"], data["text"]) == ("See", '{"n":1}')
    assert picture["image_url"]["url"] == "data:image/png;base64,AAAA"
    later = await peer.send("More", contextId=task.context_id)
    assert later.id != task.id and "It is so." in team.model.last.texts("assistant")


async def test_text_streams_and_what_is_taken_back_is_replaced(team):
    team.model.reply("Wrong", hold := Hold(), CUT).reply("Right.")
    peer = Peer(team.ann)

    sending = asyncio.create_task(peer.send())
    await peer.until(lambda task: text(task) == "Wrong")
    hold.release()

    assert text(await sending) == "Right." and peer.texts[:2] == ["Wrong", ""]


@both_ways
async def test_an_agents_schema_gives_a_data_part(team, streaming):
    team.model.reply("Eighty.").reply('{"total": 80}')

    task = await Peer(team.ann, "invoices", streaming).send()

    assert [MessageToDict(part.data) for part in task.artifacts[0].parts] == [{"total": 80}]


@pytest.mark.parametrize(("streaming", "version"), [(False, "1.0"), (True, "1.0"), (True, "0.3")])
async def test_approvals_and_questions_are_input_required(team, streaming, version):
    team.model.reply(call("refund", to="a"), call("refund", to="b"))
    team.model.reply(call("ask_user", question="Which?")).reply("Done.")
    peer = Peer(team.ann, streaming=streaming, version=version)

    task = await peer.send()
    assert task.status.state == State.TASK_STATE_INPUT_REQUIRED
    assert told(task).startswith('The call refund({"to":"a"}) needs approval.')
    for unclear in ("yes", {"data": {"approved": True}}):
        with pytest.raises(types.InvalidParamsError, match="a part for each"):
            await peer.send(unclear, to=task)
    with pytest.raises(types.InvalidParamsError, match="A task in this context needs input"):
        await peer.send("yes", contextId=task.context_id)

    first = {"interruptId": asked(task)[0]["id"], "approved": True}
    assert len(asked(await peer.send({"data": first}, to=task))) == 1
    with pytest.raises(types.InvalidParamsError):
        await peer.send("Yes, but only half.", to=task)
    assert told(await peer.send("No.", to=task)).startswith("Which?")
    done = await peer.send("This", to=task)

    assert (done.id, text(done)) == (task.id, "Done.")
    assert team.bank.counts == {"refund a": 1}
    assert team.model.last.results[1:] == ["A person denied this call.", '{"answer":"This"}']


async def test_a_yes_never_reaches_a_question_that_was_not_seen(team):
    for to in "abc":
        team.model.reply(call("refund", to=to))
    peer = Peer(team.ann, streaming=False)
    task = await peer.send()

    for _ in range(2):
        second = await peer.send("yes", to=task, messageId="sent-twice")
    assert team.bank.counts == {"refund a": 1}

    watcher = Peer(team.ann)
    watching = asyncio.create_task(watcher.subscribe(task))
    await watcher.until(asked)
    approve(team.ann)
    assert '{"to":"c"}' in told(await watching)
    with pytest.raises(types.InvalidParamsError, match="answered elsewhere"):
        await peer.send("yes", to=task)
    with pytest.raises(types.InvalidParamsError, match="no such open question"):
        await peer.send(
            {"data": {"interruptId": asked(second)[0]["id"], "approved": True}}, to=task
        )
    assert team.bank.counts == {"refund a": 1, "refund b": 1}


async def test_a_wait_for_approvers_is_work_that_a_stream_follows(team):
    team.model.reply(call("write_off")).reply("Written off.")
    peer = Peer(team.ann)

    sending = asyncio.create_task(peer.send())
    task = await peer.until(lambda task: task.status.HasField("message"))
    assert task.status.state == State.TASK_STATE_WORKING and "has not finished" in told(task)
    with pytest.raises(types.UnsupportedOperationError, match="needs no input"):
        await Peer(team.ann).send("yes", to=task)
    approve(team.meg)

    assert text(await sending) == "Written off."
    assert team.model.last.results[-1].endswith("Approved by meg.")


@pytest.mark.parametrize("doing", [Hold, "refund", "write_off"])
async def test_a_task_is_cancelled_at_work_in_a_question_or_in_a_wait(team, doing):
    team.model.reply(
        Hold() if doing is Hold else call(doing, {"to": "a"} if doing == "refund" else {})
    )
    peer = Peer(team.ann, streaming=False, polling=doing is Hold)
    task = await peer.send()

    assert (await peer.cancel(task)).status.state == State.TASK_STATE_CANCELED

    assert (await peer.get(task)).status.state == State.TASK_STATE_CANCELED
    assert not needs(team.ann) and not needs(team.meg)


async def test_a_subscriber_gets_the_whole_answer_and_a_repeated_message_the_same_task(team):
    team.model.reply("It is", hold := Hold(), " so.")
    sender = Peer(team.ann, streaming=False, polling=True)
    task, peer = await sender.send(messageId="m"), Peer(team.ann)

    following = asyncio.create_task(peer.subscribe(task))
    await peer.until(text)
    hold.release()

    assert text(await following) == "It is so."
    again = await peer.send(messageId="m")
    assert (again.id, text(again), statuses(team.ann)) == (task.id, "It is so.", ["completed"])
    assert (await peer.send("Other", messageId="m")).id != task.id
    with pytest.raises(types.UnsupportedOperationError):
        await peer.subscribe(task)
    with pytest.raises(types.TaskNotCancelableError):
        await peer.cancel(task)


async def test_a_task_is_only_for_those_who_may_see_its_thread(team):
    team.model.reply(call("refund", to="a"))
    task = await Peer(team.ann).send()

    for peer in (Peer(team.bob), Peer(team.outsider), Peer(team.ann, "clerk")):
        for act in (peer.get, peer.subscribe, peer.cancel):
            with pytest.raises(types.TaskNotFoundError):
                await act(task)
        with pytest.raises(types.TaskNotFoundError):
            await peer.send("yes", to=task)

    team.ann.json("PUT", f"/api/threads/{task.context_id}/access/bob", {"level": "contribute"})
    assert asked(await Peer(team.bob).get(task))
    with pytest.raises(types.InvalidParamsError, match="ann was asked this"):
        await Peer(team.bob).send("yes", to=task)


@both_ways
async def test_a_failure_is_a_state_and_a_spent_budget_an_error(team, streaming):
    team.model.reply(HttpError(400, "No.")).reply("Dear.", COSTLY)
    peer = Peer(team.with_budget(), streaming=streaming)

    failed = await peer.send()
    assert failed.status.state == State.TASK_STATE_FAILED and "No (HTTP 400)" in told(failed)
    await peer.send()
    with pytest.raises(types.InternalError) as refused:
        await peer.send()
    assert refused.value.data.items() >= {"code": "budget_exceeded", "status": "429"}.items()


def sent(**message):
    return {"message": {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": "Hi"}]} | message}


@pytest.mark.parametrize(
    ("method", "params", "code"),
    [
        ("Sing", {}, -32601),
        ("ListTasks", {}, -32004),
        ("SendMessage", {}, -32602),
        ("SendMessage", sent(parts=[{}]), -32602),
        ("SendMessage", sent(parts="Hi"), -32602),
        ("SendMessage", sent(contextId="c" * 1000), -32602),
        ("SendMessage", sent() | {"metadata": {"timeZone": "Mars"}}, -32602),
        ("SendMessage", sent() | {"configuration": {"taskPushNotificationConfig": {}}}, -32003),
        ("message/send", sent(), -32602),
        ("GetTask", {"id": "a\0b"}, -32001),
    ],
)
def test_refusals_are_in_a2as_form(team, method, params, code):
    body = {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}

    refused = team.ann.json("POST", "/api/agents/assistant/a2a", body)

    assert (refused["id"], refused["error"]["code"]) == (7, code)
    assert team.model.requests == []
