"""Checks the console's JavaScript against types made from the API's own description."""

import json
import subprocess
import sys
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter

from perdure import hosting
from perdure.app import FEATURES, app_for
from perdure.core.events import Event
from tests.support.system import ROOT, need, npm_installed, run

TYPES = ROOT / "build/console/api.d.ts"


def description():
    """With a run's events, of which OpenAPI can only say that they come in a stream."""
    with TemporaryDirectory() as empty_project:
        document = app_for(hosting.Server(FEATURES, empty_project), debug=True).openapi()
    event = TypeAdapter(Event).json_schema(ref_template="#/components/schemas/Log{model}")
    named = {f"Log{name}": schema for name, schema in event.pop("$defs").items()}
    document["components"]["schemas"] |= named | {"LogEvent": event}
    return document


def main():
    node = need("node")
    programs = npm_installed(ROOT / "tests/support/typescript/package.json") / "node_modules/.bin"
    TYPES.parent.mkdir(parents=True, exist_ok=True)
    source = TYPES.with_name("openapi.json")
    source.write_text(json.dumps(description()))
    types = run(node, programs / "openapi-typescript", source, "--default-non-nullable=false")
    TYPES.write_text(types.replace(": unknown", ": any"))  # Free-form JSON, as in the Python.
    return subprocess.call([node, programs / "tsc", "--project", ROOT])


if __name__ == "__main__":
    sys.exit(main())
