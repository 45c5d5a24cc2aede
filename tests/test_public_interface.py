"""What is public stays public. public_interface.txt lists it, one promise a line.

A line that is no longer true fails: something was removed, renamed or changed. Something new fails
too, until it is listed on purpose: `python -m tests.test_public_interface` adds it, and never
removes a line.
"""

import dataclasses
import inspect
import re
import tempfile
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest
import typer
from pydantic import BaseModel

import perdure
from perdure import hosting, sdk, testing
from perdure.app import FEATURES, app_for
from perdure.cli.main import app as cli
from perdure.core.agent import AgentDefinition
from perdure.core.settings import Settings
from tests.support import ROOT

LISTED = Path(__file__).with_name("public_interface.txt")
# Users are handed these and never build one.
RECEIVED = ("Result", "ToolContext", "AuthorizationRequest", "RunRequest", "RuntimeState")
INTERNAL = ("perdure.Result.of", "perdure.testing.ScriptedModel.stream")


def parameters(name, function):
    """A line each, so that adding an optional one breaks no promise."""
    given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, p in enumerate(given, 1):
        default = p.default if isinstance(p.default, str | int | float | None) else ...
        text = p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else default)
        where = f" at {position}" if p.kind <= p.POSITIONAL_OR_KEYWORD else ""
        yield f"{name}({text}){where}".replace("Ellipsis", "...")


def describe(name, thing):
    waits = inspect.iscoroutinefunction(thing) or inspect.isasyncgenfunction(thing)
    yield f"{name} async" if waits else name
    if inspect.isfunction(thing):
        yield from parameters(name, thing)
    elif inspect.isclass(thing):
        if inspect.isfunction(thing.__init__) and thing.__name__ not in RECEIVED:
            yield from parameters(name, thing.__init__)
        if perdure.PerdureError in thing.__mro__[1:]:
            yield f"{name} is a PerdureError"
        fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
        members = dict.fromkeys(field.name for field in fields) | dict(vars(thing))
        for member, value in members.items():
            if not member.startswith("_") and f"{name}.{member}" not in INTERNAL:
                yield from describe(f"{name}.{member}", value)


def python():
    for module in (perdure, testing):
        for name in module.__all__:
            yield from describe(f"{module.__name__}.{name}", getattr(module, name))
    yield from (f"run option {name}" for name in sdk.RunOptions.__annotations__)
    yield from (f"fixture {name}" for name in vars(testing) if name.startswith("perdure_"))


def routes():
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(hosting.Server, "current", None)
        document = app_for(hosting.Server(FEATURES, folder), debug=True).openapi()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            yield (route := f"{method.upper()} {path}")
            for p in operation.get("parameters", ()):
                if p["in"] != "path":
                    yield f"{route} {p['in']} {p['name']}"
            for model in re.findall(r"schemas/(\w+)", str(operation.get("requestBody"))):
                body = document["components"]["schemas"][model]
                for field in body["properties"]:
                    yield f"{route} body {field}" + " required" * (
                        field in body.get("required", ())
                    )


def commands(command=None, name="perdure"):
    command = command or typer.main.get_command(cli)
    yield name
    for position, p in enumerate(command.params, 1):
        need = " required" if p.required else ""
        if p.param_type_name == "argument":
            yield f"{name} {p.name.upper()} at {position}{need}"
        else:
            yield from (f"{name} {flag}{need}" for flag in p.opts)
    for word, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{name} {word}")


def keys_of(model):
    """An agent's `restrictions` is no key: a file's reader fills it in."""
    internal = {"restrictions", "spellings"} if model is AgentDefinition else ()
    return {key: field for key, field in model.model_fields.items() if key not in internal}


def keys(kind, name=""):
    """Each key at any depth, and each word that one takes."""
    if get_origin(kind) is Literal:
        yield from (f"{name} = {word}" for word in get_args(kind))
    elif inspect.isclass(kind) and not get_origin(kind) and issubclass(kind, BaseModel):
        for key, field in keys_of(kind).items():
            yield (inner := f"{name}.{key}".lstrip("."))
            yield from keys(field.annotation, inner)
    else:
        for part in get_args(kind):
            yield from keys(part, f"{name}.*" if get_origin(kind) is dict else name)


def public():
    kinds = {
        "python": python(),
        "route": routes(),
        "command": commands(),
        "setting": keys(Settings),
        "agent key": (
            re.sub(r"^\S+", lambda key: key[0].replace("_", "-"), k) for k in keys(AgentDefinition)
        ),
    }
    return {f"{kind}: {line}" for kind, lines in kinds.items() for line in lines}


def listed():
    return set(LISTED.read_text(encoding="utf-8").splitlines())


def test_every_promise_is_kept_and_every_new_one_is_made_on_purpose():
    now = public()
    assert sorted(listed() - now) == [], "Users rely on these."
    assert sorted(now - listed()) == [], "To promise these: python -m tests.test_public_interface"


def test_every_setting_command_and_agent_key_is_in_the_manual():
    def code_in(*pages):
        text = "".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in pages)
        return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", text))))

    assert Settings.model_fields.keys() - code_in("reference.md", "limits.md") == set()
    typed = {word for line in commands() for word in line.split() if word.islower()}
    assert typed - {"at", "required"} - code_in("reference.md") == set()
    manual = {word.replace("-", "_") for word in code_in("agents.md")}
    assert keys_of(AgentDefinition).keys() - manual == set()


if __name__ == "__main__":
    LISTED.write_text("".join(f"{line}\n" for line in sorted(listed() | public())), "utf-8")
