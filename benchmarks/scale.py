"""The same requests on a project and database of the usual size, and of ten times that."""

import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import psutil

from benchmarks.measures import seconds
from tests.support import Postgres, ScriptedModel, Server, call, write_project

USUAL = {"tools": 500, "skills": 100, "agents": 100, "runs": 10_000, "turns": 200}
TOOL = '''
@tool(effect="read")
def look_up_{0}(city: str, days: int = 1) -> str:
    """Look up the figures of kind k{0} for a city."""
    return city
'''
SMALL_WINDOW = {"scripted/test": {"context_window": 4000, "prices": {"input": 1, "output": 1}}}


def files(size: dict[str, int]) -> dict[str, str]:
    made = {
        f"agents/a{n}.md": f"---\ntools: [look_up_{n}]\nskills: false\n---\nHelp."
        for n in range(size["agents"])
    }
    made["agents/finder.md"] = "---\ntools: true\nskills: false\n---\nFind a tool."
    made["agents/skilled.md"] = "---\ntool-policy: {budget: 1000}\n---\nUse a skill."
    for n in range(size["skills"]):
        made[f"skills/s{n}/SKILL.md"] = f"---\nname: s{n}\ndescription: Do job {n}.\n---\nDo it."
    for first in range(0, size["tools"], 50):
        made[f"tools/t{first}.py"] = "from perdure import tool\n" + "".join(
            map(TOOL.format, range(first, first + 50))
        )
    return made


def copy_rows(postgres: Postgres, url: str, count: int) -> None:
    """Copy the one thread there is, with its messages, its run, and that run's events and calls."""

    def copy(table: str, rows: str, **changed: str) -> None:
        listed = "SELECT column_name FROM information_schema.columns WHERE table_name = %s"
        names = [name for (name,) in postgres.sql(listed, [table], url=url) if name != "key"]
        values = ", ".join(changed.get(name, f"one.{name}") for name in names)
        postgres.sql(
            f"INSERT INTO {table} ({', '.join(names)}) SELECT {values} FROM {table} one, {rows}",
            url=url,
        )

    copy(
        "threads", f"generate_series(1, {count}) n", id="'t' || n", updated_at="one.updated_at - n"
    )
    copy("runs", "threads t WHERE t.key <> one.thread_key", id="t.id", thread_key="t.key")
    others = "runs r WHERE r.key <> one.run_key"
    copy("run_events", others, run_key="r.key")
    copy("ledger", others, run_key="r.key")
    copy("messages", others, run_key="r.key", thread_key="r.thread_key")
    postgres.sql("ANALYZE", url=url)


def median_ms(action: Callable[[], object], times: int = 15) -> float:
    return 1000 * statistics.median(seconds(action) for _ in range(times))


def measure(
    folder: Path, size: dict[str, int], postgres: Postgres, model: ScriptedModel
) -> dict[str, float]:
    url = postgres.create_database()
    server = Server(
        write_project(folder, files(size), model), database_url=url, models=SMALL_WINDOW
    )
    try:
        server.start().generate(agent="a0")
        server.terminate()
        copy_rows(postgres, url, size["runs"])
        found = {"Ready (ms)": 1000 * seconds(server.start)}
        for turn in range(size["turns"]):
            server.generate(f"Turn {turn}. " + "Some words. " * 10, agent="a0", threadId="long")
        model.requests.clear()

        def search() -> None:
            model.reply(call("tool_search", query="figures of kind k7"))
            server.generate(agent="finder")

        actions: dict[str, Callable[[], object]] = {
            "A run": lambda: server.generate(agent="a1"),
            "A run that searches the tools": search,
            "A run that sees the skills": lambda: server.generate(agent="skilled"),
            "A turn of the long thread": lambda: server.generate(agent="a0", threadId="long"),
            "A page of runs": lambda: server.json("GET", "/api/runs"),
            "A page of threads": lambda: server.json("GET", "/api/threads"),
            "A page of failed runs": lambda: server.json("GET", "/api/runs?status=failed"),
            "A run's events": lambda: server.events("t7"),
            "The console's chart of all runs": lambda: server.json("GET", "/api/stats"),
            "Usage by day": lambda: server.json("GET", "/api/usage?groupBy=day"),
            "A search of all threads": lambda: server.json("GET", "/api/threads?query=words"),
            "All agents": lambda: server.json("GET", "/api/agents"),
        }
        found |= {f"{name} (ms)": median_ms(action) for name, action in actions.items()}
        found["Memory (MB)"] = psutil.Process(server.process.pid).memory_info().rss / 2**20
        export = seconds(
            lambda: server.get("/api/users/local/export", timeout=600).raise_for_status()
        )
        found["Exporting the person who has all the threads (ms)"] = 1000 * export
        server.terminate()
        server.start(budgets={"*": {"monthly_usd": 10**6, "user_daily_usd": 10**6}})
        return found | {"A run under a budget (ms)": median_ms(actions["A run"])}
    finally:
        server.close()


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres, ScriptedModel() as model:
        usual, large = (
            measure(
                Path(scratch, str(times)), {k: v * times for k, v in USUAL.items()}, postgres, model
            )
            for times in (1, 10)
        )
    print("| | Usual | Ten times |\n|---|---|---|")
    for name in usual:
        print(f"| {name} | {usual[name]:,.0f} | {large[name]:,.0f} |")


if __name__ == "__main__":
    main()
