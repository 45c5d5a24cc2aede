"""A model whose every default reply costs $0.02, and what the ledger says of it."""

PRICES = '[models."scripted/test"]\nprices = { input = 1000, output = 2000 }\n'
PING = '''
    from perdure import tool

    @tool(effect="read")
    def ping() -> str:
        """Ping."""
        return "pong"
'''
FILES = {
    "perdure.toml": PRICES,
    "tools/ping.py": PING,
    "agents/assistant.md": "---\ntools: [ping]\ndelegates: [clerk]\n---\nBe brief.",
    "agents/clerk.md": "---\ntools: [ping]\n---\nHelp.",
}


def report(server, by, **query):
    items = server.json("GET", "/api/usage", params={"groupBy": by, **query})["items"]
    return {item[by]: item for item in items}


def costs(server, by, **query):
    return {name: item["costUsd"] for name, item in report(server, by, **query).items()}


def spent(server):
    return round(sum(costs(server, "day").values()), 9)


def calls_of(server, run_id):
    return server.json("GET", f"/api/runs/{run_id}/usage")["items"]
