"""Every route in the OpenAPI document, called as five kinds of caller.

A new route fails here until ROUTES says who may call it. The viewer may `use` the owner's agent
and `view` the owner's thread. The outsider is another tenant's admin, with the owner's name.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module

import pytest

from tests.support import ROOT, call, free_port, has_feature, user_message
from tests.support.receiver import SECRET
from tests.support.shop import Shop
from tests.teams.conftest import new_team

# Planted in what only the owner may see, the viewer too, or the whole tenant.
OWN, SHARED, TENANT = "mark-own", "mark-shared", "mark-tenant"
HIDDEN = {
    "nobody": (OWN, SHARED, TENANT),
    "outsider": (OWN, SHARED, TENANT),
    "stranger": (OWN, SHARED),
    "viewer": (OWN,),
}
OK = "ok"


def answers(nobody=401, outsider=404, stranger=404, viewer=404):
    return {"nobody": nobody, "outsider": outsider, "stranger": stranger, "viewer": viewer}


PUBLIC = answers(OK, OK, OK, OK)
EACH_THEIR_OWN = answers(outsider=OK, stranger=OK, viewer=OK)
VIEWER_MAY = answers(viewer=OK)
VIEWER_SEES = answers(viewer=403)
OWNER_ALONE = answers()
TENANT_MAY = answers(stranger=OK, viewer=OK)
TENANT_SEES = answers(stranger=403, viewer=403)
EACH_ADMIN = answers(outsider=OK, stranger=403, viewer=403)


@dataclass
class Route:
    answers: dict
    body: object = None  # Or a function of the caller's name.
    shows: str | None = None  # What the owner must find in the answer, made before the calls.
    given: dict = field(default_factory=dict)  # Path parameters, by the World's name for each.
    admin: bool = False  # Whether the owner is an admin.
    owner_gets: object = OK
    request: object = None  # A function of the World, for a body or headers that hold its ids.


def skill_text(mark):
    return f"---\ndescription: {mark}\n---\nDo it."


def streamed(caller):
    return {"threadId": caller, "runId": caller, "messages": [user_message("Hi")]}


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def a2a_message(text, **more):
    return {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": text}], **more}


def about_task(method):
    return lambda world: {"json": rpc(method, id=world.task)}


def chatted(caller):
    said = {"id": "m", "role": "user", "parts": [{"type": "text", "text": "Hi"}]}
    return {"id": caller, "messages": [said]}


INPUT = {"input": "Hi"}
AGENT, THREAD = "/api/agents/{agent}", "/api/threads/{thread}"
LEARNED = {"skill": "learned_skill"}
CHAT = {"chat": "thread"}
SUSPENDED = {"user": "suspended"}
ROUTES = {
    "GET /healthz": Route(PUBLIC),
    "GET /readyz": Route(PUBLIC),
    "GET /.well-known/agent-card.json": Route(PUBLIC),
    "GET /metrics": Route(answers(401, 401, 401, 401), admin=True, owner_gets=401),
    "GET /api/waits": Route(EACH_THEIR_OWN),
    "POST /api/signals/{key}": Route(EACH_ADMIN, {}, given={"key": "suspended"}, admin=True),
    "GET /api/suspensions": Route(EACH_ADMIN, shows="suspended", admin=True),
    "PUT /api/users/{user}/suspension": Route(EACH_ADMIN, given=SUSPENDED, admin=True),
    "DELETE /api/users/{user}/suspension": Route(EACH_ADMIN, given=SUSPENDED, admin=True),
    "GET /api/audit": Route(EACH_ADMIN, shows="thread", admin=True),
    "GET /api/me": Route(EACH_THEIR_OWN),
    "GET /api/users": Route(EACH_THEIR_OWN),
    "GET /api/me/disabled-tools": Route(EACH_THEIR_OWN, shows="switch"),
    "PUT /api/me/disabled-tools": Route(EACH_THEIR_OWN, {"tools": ["pay"]}),
    "PUT /api/me/disabled-tools/{tool}": Route(EACH_THEIR_OWN),
    "DELETE /api/me/disabled-tools/{tool}": Route(EACH_THEIR_OWN),
    "GET /api/stats": Route(EACH_THEIR_OWN),
    "GET /api/usage": Route(EACH_THEIR_OWN),
    "GET /api/budgets": Route(EACH_THEIR_OWN),
    "GET /api/runs/{run}/usage": Route(VIEWER_MAY),
    "POST /api/render": Route(EACH_THEIR_OWN, {"markdown": "Hi"}),
    # Agents
    "GET /api/agents": Route(EACH_THEIR_OWN, shows="agent"),
    "GET /api/agent-choices": Route(EACH_THEIR_OWN),
    "POST /api/agents": Route(EACH_THEIR_OWN, lambda caller: {"id": caller, "definition": "Hi."}),
    f"GET {AGENT}": Route(VIEWER_MAY, shows="agent"),
    f"PUT {AGENT}": Route(VIEWER_SEES, {"definition": "New."}),
    f"DELETE {AGENT}": Route(VIEWER_SEES),
    f"POST {AGENT}/ag-ui": Route(VIEWER_MAY, streamed),
    f"POST {AGENT}/generate": Route(VIEWER_MAY, INPUT),
    f"POST {AGENT}/runs": Route(VIEWER_MAY, INPUT),
    f"GET {AGENT}/versions": Route(VIEWER_MAY),
    f"GET {AGENT}/versions/{{version}}": Route(VIEWER_SEES, shows="agent"),
    f"POST {AGENT}/versions/{{version}}/restore": Route(VIEWER_SEES),
    f"GET {AGENT}/access": Route(VIEWER_SEES),
    f"PUT {AGENT}/access/{{user}}": Route(VIEWER_SEES, {"level": "edit"}),
    f"DELETE {AGENT}/access/{{user}}": Route(VIEWER_SEES),
    f"GET {AGENT}/overlays/{{scope}}": Route(VIEWER_MAY, shows="scope"),
    f"PUT {AGENT}/overlays/{{scope}}": Route(VIEWER_MAY, {"instructions": "Hi."}),
    f"DELETE {AGENT}/overlays/{{scope}}": Route(VIEWER_MAY),
    f"GET {AGENT}/files": Route(VIEWER_SEES, shows="path"),
    f"POST {AGENT}/files": Route(VIEWER_SEES, {"path": "manual", "folder": "manual"}, admin=True),
    f"GET {AGENT}/files/{{path}}": Route(VIEWER_SEES),
    f"PUT {AGENT}/files/{{path}}": Route(VIEWER_SEES, "New."),
    f"DELETE {AGENT}/files/{{path}}": Route(VIEWER_SEES),
    # Other protocols
    "GET /v1/models": Route(EACH_THEIR_OWN, shows="agent"),
    "GET /v1/models/{agent}": Route(VIEWER_MAY, shows="agent"),
    "POST /v1/chat/completions": Route(
        VIEWER_MAY, {"model": "poet", "messages": [{"role": "user", "content": "Hi"}]}
    ),
    "POST /mcp": Route(EACH_THEIR_OWN, rpc("tools/list"), shows="agent"),
    "GET /mcp": Route(answers(401, 405, 405, 405), owner_gets=405),
    f"GET {AGENT}/.well-known/agent-card.json": Route(VIEWER_MAY, shows="agent"),
    f"POST {AGENT}/a2a": Route(VIEWER_MAY, rpc("SendMessage", message=a2a_message("Hi"))),
    f"POST {AGENT}/ai-sdk": Route(VIEWER_MAY, chatted),
    f"GET {AGENT}/ai-sdk/{{chat}}/stream": Route(VIEWER_MAY, shows="thread", given=CHAT),
    f"GET {AGENT}/ai-sdk/{{chat}}/messages": Route(VIEWER_MAY, shows="thread", given=CHAT),
    # Threads, runs and approvals
    "GET /api/threads": Route(EACH_THEIR_OWN, shows="thread"),
    f"GET {THREAD}": Route(VIEWER_MAY),
    f"PATCH {THREAD}": Route(VIEWER_SEES, {"title": "New"}),
    f"DELETE {THREAD}": Route(VIEWER_SEES),
    f"GET {THREAD}/messages": Route(VIEWER_MAY, shows="thread"),
    f"GET {THREAD}/attachments/{{message}}/{{part}}": Route(VIEWER_MAY),
    f"GET {THREAD}/events": Route(VIEWER_MAY, shows="thread"),
    f"GET {THREAD}/branches": Route(VIEWER_MAY),
    f"GET {THREAD}/approvals": Route(VIEWER_MAY),
    f"GET {THREAD}/inbox": Route(VIEWER_MAY),
    f"POST {THREAD}/inbox": Route(VIEWER_SEES, INPUT),
    f"POST {THREAD}/fork": Route(VIEWER_MAY),
    f"GET {THREAD}/access": Route(VIEWER_SEES),
    f"PUT {THREAD}/access/{{user}}": Route(VIEWER_SEES, {"level": "contribute"}),
    f"DELETE {THREAD}/access/{{user}}": Route(VIEWER_SEES),
    f"PUT {THREAD}/pin": Route(VIEWER_SEES, {"version": "1"}),
    f"DELETE {THREAD}/pin": Route(VIEWER_SEES),
    "GET /api/runs": Route(EACH_THEIR_OWN, shows="run"),
    "GET /api/runs/{run}": Route(VIEWER_MAY),
    "GET /api/runs/{run}/events": Route(VIEWER_MAY),
    "POST /api/runs/{run}/cancel": Route(VIEWER_SEES),
    "GET /api/approvals": Route(EACH_THEIR_OWN, shows="approval"),
    "GET /api/approvals/{approval}": Route(VIEWER_MAY),
    "POST /api/approvals/{approval}": Route(VIEWER_SEES, {"approved": True}),
    "DELETE /api/approvals/{approval}": Route(VIEWER_SEES),
    "GET /api/unknown-outcomes": Route(EACH_THEIR_OWN, shows="outcome"),
    "POST /api/unknown-outcomes/{outcome}": Route(OWNER_ALONE, {"happened": True}),
    # The vault
    "GET /api/vault": Route(EACH_THEIR_OWN, shows="name"),
    "GET /api/vault/{name}": Route(OWNER_ALONE),
    "PUT /api/vault/{name}": Route(VIEWER_MAY, {"value": "new-value", "agents": ["poet"]}),
    "DELETE /api/vault/{name}": Route(OWNER_ALONE),
    "POST /api/vault": Route(VIEWER_MAY, {"name": "new", "value": "a-value", "agents": ["poet"]}),
    "PUT /api/vault/{name}/agents/{agent}": Route(OWNER_ALONE),
    "PATCH /api/vault/{name}/agents/{agent}": Route(OWNER_ALONE, {"lent": False}),
    "DELETE /api/vault/{name}/agents/{agent}": Route(OWNER_ALONE),
    # Skills
    "GET /api/skills": Route(EACH_THEIR_OWN, shows="skill"),
    "POST /api/skills": Route(EACH_ADMIN, {"id": "new", "definition": skill_text("x")}, admin=True),
    "GET /api/skills/{skill}": Route(TENANT_MAY),
    "PUT /api/skills/{skill}": Route(TENANT_SEES, {"definition": skill_text("x")}, admin=True),
    "DELETE /api/skills/{skill}": Route(TENANT_SEES, admin=True),
    "GET /api/skills/{skill}/versions": Route(TENANT_MAY),
    "POST /api/skills/{skill}/versions/{version}/restore": Route(TENANT_SEES, admin=True),
    f"GET {AGENT}/skills": Route(VIEWER_MAY, shows="learned_skill"),
    f"GET {AGENT}/skills/{{skill}}": Route(OWNER_ALONE, given=LEARNED),
    f"DELETE {AGENT}/skills/{{skill}}": Route(OWNER_ALONE, given=LEARNED),
    f"GET {AGENT}/skills/{{skill}}/versions": Route(OWNER_ALONE, given=LEARNED),
    f"POST {AGENT}/skills/{{skill}}/versions/{{version}}/restore": Route(
        OWNER_ALONE, given=LEARNED
    ),
    f"POST {AGENT}/skills/{{skill}}/share": Route(OWNER_ALONE, given=LEARNED),
    # Connections
    f"GET {AGENT}/connections": Route(VIEWER_MAY, shows="connection"),
    f"DELETE {AGENT}/connections/{{connection}}": Route(OWNER_ALONE),
    # Tasks and automations
    "GET /api/needs-you": Route(EACH_THEIR_OWN, shows="approval"),
    "GET /api/automations": Route(EACH_THEIR_OWN, shows="automation"),
    "POST /api/automations": Route(VIEWER_MAY, {"agent": "poet", "cron": "0 0 29 2 *", **INPUT}),
    "GET /api/automations/{automation}": Route(OWNER_ALONE),
    "PATCH /api/automations/{automation}": Route(OWNER_ALONE, INPUT),
    "GET /api/schedule": Route(answers(401, 422, 422, 422), owner_gets=422),
    "DELETE /api/automations/{automation}": Route(OWNER_ALONE),
    "POST /api/automations/{automation}/pause": Route(OWNER_ALONE),
    "POST /api/automations/{automation}/resume": Route(OWNER_ALONE),
    "GET /api/automations/{automation}/history": Route(OWNER_ALONE),
}
# What else can be asked at a route above.
METHODS = {
    "POST /mcp tools/call": Route(VIEWER_MAY, rpc("tools/call", name="poet", arguments=INPUT)),
    "POST /mcp reply": Route(
        VIEWER_SEES,
        request=lambda world: {
            "json": {"jsonrpc": "2.0", "id": world.approval, "result": {"action": "decline"}}
        },
    ),
    "GET /mcp resumed": Route(
        OWNER_ALONE, request=lambda world: {"headers": {"Last-Event-ID": world.mcp_call}}
    ),
    f"POST {AGENT}/a2a GetTask": Route(VIEWER_MAY, request=about_task("GetTask")),
    f"POST {AGENT}/a2a CancelTask": Route(VIEWER_SEES, request=about_task("CancelTask")),
    f"POST {AGENT}/a2a answer": Route(
        VIEWER_SEES,
        request=lambda world: {
            "json": rpc("SendMessage", message=a2a_message("yes", taskId=world.task))
        },
    ),
    f"POST {AGENT}/ai-sdk shared": Route(
        VIEWER_SEES, request=lambda world: {"json": chatted(world.thread)}
    ),
}
MORE_FILES = {
    "perdure.toml": 'context_dirs = ["manual"]\n[agent_card]\nagent = "assistant"\n'
    f'[[webhooks]]\nurl = "http://127.0.0.1:{free_port()}"\nsecret_env = "HOOK_SECRET"\n'
    'events = ["run.interrupted"]\n',
    ".env": f"HOOK_SECRET={SECRET}",
    "manual/rhymes.md": "Moon, June.",
    "agents/sender.md": "---\ntools: [send]\n---",
    "tools/mail.py": "from perdure import OutcomeUnknown, tool\n"
    "@tool\ndef send(to: str):\n    raise OutcomeUnknown('No answer.')\n",
}
DEFINITION = f"---\ndescription: {SHARED}\ntools: [pay]\nself-improvement: true\n---\n{OWN}"
ADOPTING = "---\ndynamic-connections: {dynamic: true, allowed-hosts: [127.0.0.1]}\n---\nHi."
CALLS = {  # What the model does on being told each word.
    "please-pay": call("pay", amount=1),
    "please-learn": call("write_skill", name="rhyme", description=OWN, instructions="Rhyme."),
    "please-submit": call("submit_task", result="Done."),
}


def script(request):
    told = (made for word, made in CALLS.items() if word in request.prompt)
    return "OK" if request.results else next(told, "OK")


class World:
    """A new tenant. Each property makes something of the owner's, and gives its id."""

    version, user, message, part, tool = 1, "bob", 1, 1, "pay"

    def __init__(self, team):
        self.team, self.ann = team, team.ann
        self.ann.json("POST", "/api/agents", {"id": "poet", "definition": DEFINITION})
        self.ann.json("PUT", "/api/agents/poet/access/bob", {"level": "use"})
        self.agent = "poet"

    def _chat(self, text):
        image = {"type": "data", "mimeType": "image/png", "value": "AAAA"}
        parts = [{"type": "text", "text": text}, {"type": "image", "source": image}]
        events = self.ann.chat(parts, "poet", threadId=SHARED)
        self.ann.json("PUT", f"/api/threads/{SHARED}/access/bob", {"level": "view"})
        return events

    @cached_property
    def thread(self):
        return self._chat(SHARED).thread_id

    @cached_property
    def run(self):
        return self._chat(SHARED).run_id

    @cached_property
    def approval(self):
        return self._chat("please-pay").interrupts[0]["id"]

    @cached_property
    def task(self):
        return self._chat("please-pay").run_id

    @cached_property
    def mcp_call(self):
        asked = rpc("tools/call", name="poet", arguments=INPUT | {"threadId": self.thread})
        answer = self.ann.post("/mcp", json=asked, headers={"MCP-Protocol-Version": "2025-11-25"})
        return answer.text.split()[1]  # The id of its first event.

    @cached_property
    def outcome(self):
        self.team.model.reply(call("send", to=OWN))
        self.ann.chat("Send", "sender", threadId="sent")
        self.ann.json("PUT", "/api/threads/sent/access/bob", {"level": "view"})
        return self.ann.json("GET", "/api/unknown-outcomes")["items"][0]["id"]

    @cached_property
    def suspended(self):
        self.team.root.json("PUT", f"/api/users/{OWN}/suspension")
        return OWN

    @cached_property
    def scope(self):
        self.ann.json("PUT", "/api/agents/poet/overlays/user", {"instructions": OWN})
        return "user"

    @cached_property
    def switch(self):
        return self.ann.json("PUT", "/api/me/disabled-tools", {"tools": [OWN]})

    @cached_property
    def name(self):
        self.ann.json("PUT", f"/api/vault/{OWN}", {"value": "a-value", "agents": ["poet"]})
        return OWN

    @cached_property
    def path(self):
        self.ann.json("PUT", f"/api/agents/poet/files/{OWN}", content=OWN)
        return OWN

    @cached_property
    def skill(self):
        body = {"id": "rhyme", "definition": skill_text(TENANT)}
        self.team.root.json("POST", "/api/skills", body)
        return "rhyme"

    @cached_property
    def learned_skill(self):
        self.ann.chat("please-learn", "poet")
        return "rhyme"

    @cached_property
    def connection(self):
        self.ann.json("PUT", "/api/agents/poet", {"definition": ADOPTING})
        with Shop() as shop:
            self.team.model.reply(call("add_connection", name=OWN, url=shop.url))
            self.ann.resume(self.ann.chat("Connect", "poet"), {"approved": True}, agent="poet")
        return OWN

    @cached_property
    def automation(self):
        body = {"agent": "poet", "input": OWN, "cron": "0 0 29 2 *"}
        return self.ann.json("POST", "/api/automations", body)["id"]


def declared():
    """Each route with its World. A feature may have both in the `routes.py` among its tests."""
    found = {name: (route, World) for name, route in ROUTES.items()}
    for file in ROOT.glob("tests/features/*/routes.py"):
        if not has_feature(file.parent.name):
            continue
        its = import_module(f"tests.features.{file.parent.name}.routes")
        found |= {name: (route, its.World) for name, route in its.ROUTES.items()}
    return found


def status_of(answer):
    """JSON-RPC gives most refusals in the body of a 200."""
    if not answer.is_success:
        return answer.status_code
    if not answer.text.startswith('{"jsonrpc"') or "error" not in answer.json():
        return OK
    about = answer.json()["error"]["data"]
    return int(about[0]["metadata"]["status"] if isinstance(about, list) else about["status"])


def faults(name, route, world):
    team, (method, template, *_) = world.team, name.split()
    path = re.sub(r"{(\w+)}", lambda m: str(getattr(world, route.given.get(m[1], m[1]))), template)
    if route.shows:
        getattr(world, route.shows)
    owner = team.root if route.admin else team.ann
    clients = (team.nobody, team.outsider, team.cy, team.bob, owner)
    for (caller, expected), client in zip(
        [*route.answers.items(), ("owner", route.owner_gets)], clients, strict=True
    ):
        body = route.body(caller) if callable(route.body) else route.body
        given = route.request(world) if route.request else {"json": body}
        answer = client.request(method, path, **given)
        if status_of(answer) != expected:
            yield f"{name}: the {caller} got {answer.status_code}, not {expected}: {answer.text}"
        for mark in HIDDEN.get(caller, ()):
            if mark in answer.text and mark not in path:
                yield f"{name}: the {caller} saw {mark}"
    if route.shows and "mark-" not in answer.text:
        yield f"{name}: the owner did not see the {route.shows}, so its hiding is not shown"


@pytest.mark.parametrize("deployment", ["sqlite"], indirect=True)
def test_each_route_answers_each_kind_of_caller_as_it_should(deployment):
    server, model = deployment
    model.script = script
    paths = server.json("GET", "/openapi.json")["paths"]
    documented = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    routes = declared()

    found = [f"{name}: say in ROUTES who may call it" for name in documented - routes.keys()]
    found += [f"{name}: there is no such route" for name in routes.keys() - documented]
    for name in sorted(documented & routes.keys()):
        route, world = routes[name]
        found += faults(name, route, world(new_team(server, model)))
    for name, route in METHODS.items():
        found += faults(name, route, World(new_team(server, model)))

    assert not found, "\n".join(found)
