"""Save what 0.1.0 stored of doubts, answers and authors.

`python -m tests.formats.write_consent PROGRAM`, where PROGRAM is that release's `perdure`.
"""

import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.formats.write import CENTURY_SECONDS, HERE, postgres_program
from tests.support import Hold, Postgres, ScriptedModel, Server, call, write_project

VIRTUAL_ROWS = 'INSERT INTO "memory_terms" '  # Its own tables, which are dumped too, hold them.
SAVED = HERE / "0.1.0/consent"
TOOLS = "tools: [wire, reserve, look, refund, whoami]"
FILES = {
    "agents/assistant.md": f"---\n{TOOLS}\ndelegates: [clerk]\n---\n",
    "agents/clerk.md": f"---\n{TOOLS}\n---\n",
    "tools/bank.py": """
        import asyncio
        from perdure import ToolContext, tool

        @tool(timeout=0.05)
        async def wire(to: str, amount: float = 1):
            await asyncio.sleep(60)

        @tool(effect="idempotent", timeout=0.05)
        async def reserve():
            await asyncio.sleep(60)

        @tool(effect="read")
        async def look(ctx: ToolContext):
            ctx.progress("Looking")
            await asyncio.sleep(60)

        @tool(approval=True)
        def refund(ctx: ToolContext):
            return f"{ctx.user.id} refunded"

        @tool(effect="read")
        def whoami(ctx: ToolContext):
            return f"{ctx.user.id} admin={ctx.user.admin}"
        """,
}
YES = {"approved": True}


def converse(ann, bob, root, model):
    model.reply(call("wire", to="Cy", amount=5.0)).reply("Unsure.")
    ann.chat(threadId="doubt", runId="doubt")
    ann.json("POST", "/api/threads/doubt/fork", {"threadId": "fork"})
    model.reply(call("agent_clerk", input="Wire")).reply(call("wire", to="Di"))
    ann.chat(threadId="delegated")
    model.reply(call("reserve"))
    ann.chat(threadId="idempotent")
    model.reply(call("look"))
    looking = ann.open(threadId="read", runId="read")
    looking.until("ACTIVITY_SNAPSHOT")
    ann.json("POST", "/api/runs/read/cancel")
    looking.finish()

    ann.chat("Hers", threadId="shared", runId="hers")
    ann.json("PUT", "/api/threads/shared/access/bob", {"level": "contribute"})
    model.reply(call("wire", to="Eve"))
    bob.chat("His", threadId="shared", runId="his")

    model.reply(call("refund")).reply(call("refund"))
    root.resume(ann.chat(threadId="asks-again"), YES)
    for thread, first in (("flying", []), ("delegating", [call("agent_clerk", input="Refund")])):
        for step in (*first, call("refund"), hold := Hold()):
            model.reply(step)
        (asked,) = ann.chat(threadId=thread).interrupts
        answer = {"interruptId": asked["id"], "status": "resolved", "payload": YES}
        root.open(None, threadId=thread, runId=thread, resume=[answer]).until("RUN_STARTED")
        hold.wait()


def fill(folder, database_url):
    """Returns the dump's first line, with the keys of Ann, Bob and an admin."""
    settings = {"auth": "keys", "approval_expiry_seconds": CENTURY_SECONDS}
    with ScriptedModel() as model:
        write_project(folder, FILES, model)
        server = Server(folder, program=sys.argv[1], database_url=database_url, **settings)
        try:
            server.start()
            keys = [
                subprocess.check_output(
                    [sys.argv[1], "keys", "create", *who],
                    cwd=folder,
                    env={"PERDURE_DATABASE_URL": database_url, "PERDURE_AUTH": "keys"},
                    text=True,
                ).strip()
                for who in (["ann"], ["bob"], ["root", "--admin"])
            ]
            converse(*map(server.as_user, keys), model)
            server.kill()
        finally:
            server.close()
            model.release_all()
    return f"-- Test keys: {','.join(keys)}"


def main():
    SAVED.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres:
        file = Path(scratch, "perdure.db")
        first = fill(Path(scratch, "one"), f"sqlite:///{file}")
        with closing(sqlite3.connect(file)) as db:
            kept = [line for line in db.iterdump() if not line.startswith(VIRTUAL_ROWS)]
        (SAVED / "sqlite.sql").write_text("\n".join([first, *kept, ""]))

        first = fill(Path(scratch, "two"), url := postgres.create_database())
        command = [postgres_program("pg_dump"), "--inserts", "--no-owner", "--schema=public", url]
        lines = subprocess.check_output(command, text=True).splitlines()
        kept = [row for row in lines if row and not row.startswith(("--", "\\", "CREATE SCHEMA"))]
        (SAVED / "postgres.sql").write_text("\n".join([first, *kept, ""]))


if __name__ == "__main__":
    main()
