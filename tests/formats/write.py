"""Save a small database as this release writes it: `python -m tests.formats.write`.

Each release that changes what is stored adds a folder here. A released folder is never changed.
"""

import os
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
    "agents/support.md": "---\ntools: [settle, wire]\n---\nHelp.\n",
    "tools/waiting.py": '''
        from uuid import uuid4

        from perdure import OutcomeUnknown, ToolContext, tool


        @tool(effect="durable", approval=lambda amount: amount > 100, approvers="manager")
        async def settle(amount: int, ctx: ToolContext) -> str:
            """Pay, and wait for the bank."""
            receipt = await ctx.once("bank", lambda: uuid4().hex)
            return f"{receipt} {await ctx.wait_for(f'paid:{amount}', timeout=None)}"


        @tool
        def wire(to: str) -> str:
            """Send money."""
            raise OutcomeUnknown("The line broke.")
        ''',
}


def postgres_program(name):
    return Path(find_program("postgres")).resolve().with_name(name)


def fill_second_tenant(server, model):
    bob = server.as_user(server.key("bob", "--admin", "--tenant", "acme"))
    bob.json("PUT", "/api/agents/support/files/hours.md", content="We open at nine.")
    server.wait_for(lambda: bob.json("GET", "/api/agents/support/knowledge?query=open")["items"])
    for thread, amount in {"signal": 50, "approver": 250}.items():
        model.reply(call("settle", amount=amount))
        bob.generate("Settle", "support", threadId=thread, metadata={"amount": amount})
    bob.json("POST", "/api/signals/paid:250", "early")
    model.reply(call("wire", to="Eve")).reply("I cannot tell.")
    bob.generate("Wire Eve", "support", threadId="doubt")
    answer = bob.json("GET", "/api/threads/doubt/messages")["items"][-1]["id"]
    bob.json("PUT", f"/api/threads/doubt/messages/{answer}/feedback", {"score": -1})


def fill(folder, database_url):
    """Returns the API key of the person who did it all."""
    with ScriptedModel() as model:
        server = Server(
            write_project(folder, FILES, model),
            database_url=database_url,
            approval_expiry_seconds=CENTURY_SECONDS,
            signal_expiry_seconds=10**9,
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
            fill_second_tenant(server, model)
            model.reply(call("pay", to="Bob")).reply("Bob is paid.")
            ann.chat("Pay Bob", threadId="finished", runId="finished")
            model.reply(call("refund", to="Cy"))
            ann.chat("Refund Cy", threadId="waiting", runId="waiting")
            model.reply(call("pay", to="Di")).reply("Di is", Hold())
            ann.open("Pay Di", threadId="flying", runId="flying").until("TEXT_MESSAGE_CONTENT")
            ann.submit("And then?", threadId="flying", runId="queued")
            server.kill()
        finally:
            server.close()
            model.release_all()
    return key


def main():
    saved = HERE / version("perdure")
    saved.mkdir()  # Or a released folder would be overwritten.
    write_files(saved / "project", FILES)
    with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres:
        file = Path(scratch, "perdure.db")
        key = fill(Path(scratch, "one"), f"sqlite:///{file}")
        with closing(sqlite3.connect(file)) as db:
            kept = list(db.iterdump())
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
