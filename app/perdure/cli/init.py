"""`perdure init`: a small project that runs as it is."""

import shlex
from pathlib import Path

import typer

from perdure.core.errors import ConfigError

FILES = {
    "perdure.toml": """\
# Settings. A line in .env, or a variable such as PERDURE_MODEL, overrides one here.

# "auto" takes the first provider that has a key, such as OPENAI_API_KEY, ANTHROPIC_API_KEY or
# GEMINI_API_KEY in .env. With none it runs a small model here, if the extra `local` is installed.
model = "auto"
""",
    "agents/assistant.md": """\
---
description: Answers questions, and counts days with a tool
tools: [days_between]
---

You are a helpful assistant. Answer briefly.
""",
    "tools/dates.py": '''\
from datetime import date

from perdure import tool


@tool(effect="read")
def days_between(start: date, end: date) -> int:
    """Count the days from one date to another.

    Args:
        start: The first date, as YYYY-MM-DD.
        end: The second date, as YYYY-MM-DD.
    """
    return (end - start).days
''',
    ".gitignore": ".env\n__pycache__/\n",
}


def init_project(directory: Path) -> None:
    """A file that exists is never changed."""
    for name, text in FILES.items():
        path = directory / name
        if path.exists():
            typer.echo(f"kept     {path}")
            continue
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        except OSError as error:
            raise ConfigError(f"Cannot write {path}: {error.strerror}.") from None
        typer.echo(f"created  {path}")
    typer.echo("\nNext:")
    if directory.resolve() != Path.cwd():
        typer.echo(f"  cd {shlex.quote(str(directory))}")
    typer.echo('  perdure run assistant "How many days are there from 2027-01-15 to 2027-03-01?"')
    typer.echo("  perdure dev")
