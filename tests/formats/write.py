"""Save a small database as this release writes it: `python -m tests.formats.write`.

Each release that changes what is stored adds a folder here. A released folder is never changed.
"""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.support import Hold, Postgres, ScriptedModel, Server, call, write_files, write_project
from tests.support.system import find_program

HERE = Path(__file__).parent
SETTINGS = {"auth": "keys", "vault_key": "a key for tests alone, which guards nothing"}
VIRTUAL_ROWS = 'INSERT INTO "memory_terms" '  # Its own tables, which are dumped too, hold them.
CENTURY_SECONDS = 100 * 365 * 24 * 3600
FILES = {
    "agents/assistant.md": "---\ntools: [pay, refund]\nremember: true\n---\nBe brief.\n",
    "tools/bank.py": '''
        from perdure import ToolContext, tool


        @tool
        def pay(to: str) -> str:
            """Pay someone."""
            return f"Paid {to}."


        @tool(approval=True)
        def refund(to: str, ctx: ToolContext) -> str:
            """Refund someone."""
            return f"Refunded {to} through {ctx.secret('BANK')[::-1]}."
        ''',
}


def postgres_program(name):
    return Path(find_program("postgres")).resolve().with_name(name)


def fill(folder, database_url):
    """Returns the API key of the person who did it all."""
    with ScriptedModel() as model:
        server = Server(
            write_project(folder, FILES, model),
            database_url=database_url,
            approval_expiry_seconds=CENTURY_SECONDS,
            **SETTINGS,
        )
        try:
            ann = server.start().as_user(key := server.key("ann", "--admin"))
            ann.json("PUT", "/api/vault/BANK", {"value": "knab-tsrif", "agents": ["assistant"]})
            ann.json("POST", "/api/agents", {"id": "poet", "definition": "Answer in verse."})
            ann.json(
                "POST", "/api/agents/assistant/memories", {"kind": "fact", "text": "Ann likes tea."}
            )
            ann.json(
                "POST", "/api/tasks", {"title": "File it", "agent": "assistant", "wake": False}
            )
            ann.json(
                "POST",
                "/api/automations",
                {"agent": "poet", "input": "Rhyme", "at": "2126-01-01T00:00:00Z"},
            )
            model.reply(call("pay", to="Bob")).reply("Bob is paid.")
            ann.chat("Pay Bob", threadId="finished", runId="finished")
            model.reply(call("refund", to="Cy"))
            ann.chat("Refund Cy", threadId="waiting", runId="waiting")
            model.reply(call("pay", to="Di")).reply("Di is", Hold())
            ann.open("Pay Di", threadId="flying", runId="flying").until("TEXT_MESSAGE_CONTENT")
            server.kill()
        finally:
            server.close()
            model.release_all()
    return key


def main():
    saved = HERE / version("perdure")
    shutil.rmtree(saved, ignore_errors=True)
    write_files(saved / "project", FILES)
    with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres:
        file = Path(scratch, "perdure.db")
        key = fill(Path(scratch, "one"), f"sqlite:///{file}")
        with closing(sqlite3.connect(file)) as db:
            kept = [line for line in db.iterdump() if not line.startswith(VIRTUAL_ROWS)]
        (saved / "sqlite.sql").write_text("\n".join([f"-- Test key: {key}", *kept, ""]))

        key = fill(Path(scratch, "two"), url := postgres.create_database())
        command = [postgres_program("pg_dump"), "--inserts", "--no-owner", "--schema=public", url]
        lines = subprocess.check_output(command, text=True, env=os.environ).splitlines()
        kept = [
            line for line in lines if line and not line.startswith(("--", "\\", "CREATE SCHEMA"))
        ]
        (saved / "postgres.sql").write_text("\n".join([f"-- Test key: {key}", *kept, ""]))


if __name__ == "__main__":
    main()
