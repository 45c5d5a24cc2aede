import json
import re

import pytest
from jsonschema import validate

from tests.support import ROOT, need, write_files
from tests.support.npm_package import app_with_package
from tests.support.system import run


def test_the_description_is_true_of_credentials_errors_and_streams(project, host):
    server = host(project(), auth="keys")
    document = server.json("GET", "/openapi.json")
    components = document["components"]
    operations = {(m, p): o for p, each in document["paths"].items() for m, o in each.items()}

    assert components["securitySchemes"]["bearer"]["scheme"] == "bearer"
    for (method, path), operation in operations.items():
        response = server.request(method, re.sub(r"{.+?}", "1", path))
        assert (response.status_code == 401) == ("security" in operation), path
        if response.is_error:
            media = operation["responses"]["default"]["content"][response.headers["content-type"]]
            is_json = response.headers["content-type"].endswith("json")
            validate(
                response.json() if is_json else response.text,
                media["schema"] | {"components": components},
            )

    def content(*operation):
        return operations[operation]["responses"]["200"]["content"]

    assert list(content("post", "/api/agents/{agent}/ag-ui")) == ["text/event-stream"]
    assert list(content("get", "/api/agents")) == ["application/json"]
    assert len({operation["operationId"] for operation in operations.values()}) == len(operations)
    named = re.findall(r'"#/components/schemas/(.+?)"', json.dumps(document))
    assert set(named) == set(components["schemas"])
    assert server.get("/docs").is_success


def names_its_fields(schema, named):
    if "$ref" in schema:
        return names_its_fields(named[schema["$ref"].rpartition("/")[2]], named)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return all(names_its_fields(each, named) for each in choices)
    fields = schema.get("properties", {})
    is_list = fields.keys() == {"items", "nextCursor"}
    return names_its_fields(fields["items"]["items"], named) if is_list else bool(fields)


def test_every_json_answer_has_a_schema(project, serve):
    document = serve(project(), command="dev").json("GET", "/openapi.json")
    named = document["components"]["schemas"]
    typed = {
        f"{method} {path}": names_its_fields(media["schema"], named)
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
        for answer in operation["responses"].values()
        if (media := answer.get("content", {}).get("application/json")) is not None
    }

    assert "get /api/debug/agent" in typed
    assert [route for route, has_one in typed.items() if not has_one] == []


MISUSES = """
import { api } from "./client.js";

const { data: run } = await api.GET("/api/runs/{run}", { params: { path: { run: "r" } } });
const cost: number | null = run!.usage.costUsd;
// @ts-expect-error: There is no such field.
run!.usage.cost;
// @ts-expect-error: There is no such status.
run!.status === "done";
// @ts-expect-error: The body has no input.
api.POST("/api/agents/{agent}/runs", { params: { path: { agent: "a" } }, body: {} });

for (const need of (await api.GET("/api/needs-you")).data!.items) {
  if (need.kind === "unknown") need.tool.toUpperCase();
  // @ts-expect-error: A task has no such field.
  if (need.kind === "check") need.expiresAt;
}
"""


@pytest.mark.timeout(600)  # It may have to install the libraries.
def test_the_manuals_typescript_client_type_checks_and_runs(project, host, model, tmp_path):
    node, page = need("node"), (ROOT / "docs/http.md").read_text()
    client = re.search(r'title="client.ts"\n(.*?)```', page, re.DOTALL)[1]
    server = host(project())
    files = {
        "client.ts": client.replace("http://localhost:8000", server.url),
        "misuses.ts": MISUSES,
    }
    folder = write_files(app_with_package(tmp_path), files)
    model.reply("Hello from a typed client.")

    options = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022"]
    tsc = tmp_path / "node_modules/.bin/tsc"
    run(node, tsc, *options, "--types", "node", "client.ts", "misuses.ts", cwd=folder)

    assert run(node, "client.js", cwd=folder) == "Hello from a typed client.\n"
