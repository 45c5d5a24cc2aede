"""How much of each request repeats the start of the one before, which a provider can cache."""

import itertools
import tempfile
from pathlib import Path

from tests.models.strict import MODELS, Request, Strict, strict_server
from tests.models.wire.dialects import Call, Thought
from tests.support import Host, write_files

TURNS = 20
TOPICS = ("invoices", "parcels", "refunds", "vouchers", "warranties")
FILES = {
    "agents/assistant.md": "---\ntools: [look, pay]\nremember: true\n"
    f"allowed-models: {list(MODELS)}\n"
    "---\nHelp the customer.",
    "tools/desk.py": """
        from perdure import tool

        @tool(effect="read")
        def look() -> str:
            "Look the order up."
            return "Shipped."

        @tool(approval=True)
        def pay() -> str:
            "Pay it back."
            return "Paid."
    """,
}


def converse(server: Host, strict: Strict, model: str) -> list[Request]:
    """Each turn has a new clock. Some recall a memory, change the context, or wait for approval."""
    strict.requests.clear()
    choices = {"model": model, "timeZone": "Europe/Oslo"}
    for turn in range(TURNS):
        tool = "pay" if turn % 5 == 4 else "look" if turn % 3 == 2 else None
        calls = iter([[Thought(["Hm."]), Call(tool, ["{}"], f"call_{turn}")]] if tool else [])
        strict.script = lambda request, calls=calls: next(calls, [Thought(["So."]), "It is done."])
        page = [{"description": "Page", "value": f"/orders/{turn // 3}"}]
        asked = f"A question about {TOPICS[turn // 4]}."
        events = server.chat(asked, threadId=model, context=page, forwardedProps=choices)
        if events.outcome == "interrupt":
            events = server.resume(events, {"approved": True}, context=page, forwardedProps=choices)
        assert events.text == "It is done.", events[-1]
    return list(strict.requests)


def repeated_share(requests: list[Request]) -> float:
    pairs = list(itertools.pairwise(request.prompt for request in requests))
    return sum(_in_common(*pair) for pair in pairs) / sum(len(a) for a, _ in pairs)


def _in_common(before: str, after: str) -> int:
    differences = (i for i, (a, b) in enumerate(zip(before, after, strict=False)) if a != b)
    return next(differences, min(len(before), len(after)))


def measure(folder: Path) -> dict[str, list[Request]]:
    with strict_server() as strict:
        server = Host(write_files(folder, FILES | {"perdure.toml": strict.toml})).start()
        try:
            for topic in TOPICS:
                memory = {"kind": "fact", "text": f"They care about {topic}."}
                server.json("POST", "/api/agents/assistant/memories", memory)
            return {model: converse(server, strict, model) for model in MODELS}
        finally:
            server.close()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        measured = measure(Path(folder))
    print("| Format | Model | Requests | Repeated prefix |\n|---|---|---|---|")
    for name, requests in measured.items():
        model, share = name.partition("/")[2], repeated_share(requests)
        print(f"| {MODELS[name]} | `{model}` | {len(requests)} | {share:.1%} |")


if __name__ == "__main__":
    main()
