from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support import HttpError, call, usage

PRICED = '[models."scripted/test"]\nprices = { input = 1, output = 2 }\n'


def test_runs_are_charted_and_filtered(project, host, model, visit):
    files = {"agents/assistant.md": "Hi.", "agents/other.md": "Hi.", "perdure.toml": PRICED}
    server = host(project(files))
    model.reply("Fine", usage(1_000_000, 500_000)).reply(HttpError(400, "Bad."))
    server.chat("Works")
    server.chat("Fails", agent="other")
    console = visit(server, "runs")
    rows, totals = console.page.locator("tbody a"), console.page.locator("figcaption strong")

    expect(rows).to_have_text(["Fails", "Works"])
    expect(totals).to_have_text(["2", "1", "$2.00"])
    console.page.locator("figure.errors a").click()
    expect(rows).to_have_text(["Fails"])
    expect(console.field("Status")).to_have_value("failed")
    console.page.get_by_role("button", name="From ").click()
    console.field("Agent").select_option("assistant")
    console.field("Period").select_option("7")
    console.page.reload()
    console.sees("No runs match")
    expect(totals).to_have_text(["0", "0", "\N{EN DASH}"])
    expect(console.page.locator("figure.runs .bars > *")).to_have_count(7)


def test_stats_count_what_the_caller_may_see_and_a_delegate_once(
    project, host, model, database_url
):
    files = {
        "agents/assistant.md": "---\ndelegates: [clerk]\n---\nHi.",
        "agents/clerk.md": "Hi.",
        "perdure.toml": '[models."scripted/test"]\nprices = { input = 1, output = 1 }\n',
    }
    server = host(project(files), users=True, database_url=database_url)
    dollar = usage(1_000_000, 0)
    model.reply(call("agent_clerk", input="Go"), dollar).reply("A", dollar).reply("B", dollar)
    model.reply(HttpError(400))
    server.chat()
    server.chat(agent="clerk")
    since = datetime.now(UTC) - timedelta(hours=60)

    def figures(client, **query):
        query = {"interval": "day", "since": since.isoformat(), **query}
        items = client.json("GET", "/api/stats", params=query)["items"]
        return [(item["runs"], item["errors"], item["runsCostUsd"]) for item in items]

    quiet = (0, 0, None)
    assert figures(server) == [quiet, quiet, (2, 1, 3)]
    assert figures(server, agent="assistant")[-1] == (1, 0, 3)
    for query in ({}, {"agent": "clerk"}, {"status": "completed"}, {"status": "failed"}):
        query = query | {"since": since.isoformat()}
        charted = server.json("GET", "/api/stats", params=query | {"interval": "day"})["items"][-1]
        listed = server.json("GET", "/api/runs", params=query | {"delegates": "agent" in query})
        assert charted["runs"] == len(listed["items"]) > 0
        assert (charted["runsCostUsd"] or 0) == sum(
            run["usage"]["costUsd"] or 0 for run in listed["items"]
        )
    for outside in ({"until": since.isoformat()}, {"since": "2999-01-01T00:00:00Z", "limit": 1}):
        assert server.json("GET", "/api/runs", params=outside) == {"items": [], "nextCursor": None}
    assert figures(server.as_user("bob@acme")) == [quiet] * 3
    assert figures(server.as_user("root@other!")) == [quiet] * 3
    hours = server.json("GET", "/api/stats")["items"]
    assert (len(hours), sum(hour["runs"] for hour in hours)) == (24, 2)
    refused = server.get("/api/stats", params={"since": "2001-01-01T00:00:00Z"})
    assert refused.json()["detail"] == "since: may be 1,000 hours ago at most."
