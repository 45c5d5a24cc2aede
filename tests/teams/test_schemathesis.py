"""No request that the OpenAPI document suggests, or that breaks its rules, is answered with a 500,
and every answer is as the document says.

It is seeded. For a longer search, set FUZZ_EXAMPLES to a number such as 50.
"""

import json
import logging
import os
import re
from contextlib import suppress
from copy import deepcopy
from urllib.parse import quote

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from jsonschema import Draft202012Validator
from schemathesis import GenerationMode
from schemathesis.core.control import SkipTest

from tests.teams.conftest import new_team
from tests.teams.test_every_route import MORE_FILES, OK, declared, script  # noqa: F401

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "3"))
REAL = {"agent": "poet", "folder": "manual"}  # In a body, so that it gets past the first check.
# What a database is likeliest to refuse, and a short random search to miss.
AWKWARD_TEXT = "a\0b\ud800"
AWKWARD_NUMBER = str(2**63)
cases = {}  # Drawing them costs more than sending them, so both databases get the same.


def drawn(operation):
    found = []

    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.data())
    def draw(strategy, data):
        found.append(data.draw(strategy))

    draw(operation.as_strategy(GenerationMode.POSITIVE))
    if operation.body or operation.query:  # A path's ids have no rule to break.
        with suppress(Unsatisfiable, SkipTest):
            draw(operation.as_strategy(GenerationMode.NEGATIVE))
    return found


def requests(operation, name, route, real):
    """Each as its path parameters, query and body."""
    if name not in cases:
        cases[name] = drawn(operation)
    good = route.body("ann") if callable(route.body) else route.body
    for number, case in enumerate(cases[name]):
        body = case.body if isinstance(case.body, dict | list | str | bytes | int) else None
        if isinstance(body, dict):
            body = {field: REAL.get(field, value) for field, value in body.items()}
        if real and number % 3 == 2:  # The others go to things that exist.
            yield real | {k: str(v) for k, v in case.path_parameters.items() if v}, {}, good
        if case.query or body is not None:
            yield real, case.query, body
    for value in (AWKWARD_TEXT[:3], AWKWARD_NUMBER):
        for parameter in list(real)[-1:]:
            yield real | {parameter: quote(value)}, {}, good
        for parameter in operation.query:
            yield real, {parameter.name: value}, good
    for field, value in good.items() if isinstance(good, dict) else ():
        if isinstance(value, str):
            yield real, {}, good | {field: AWKWARD_TEXT}
    yield real, {}, good


def faults_in(response, operation, document):
    """Where an answer differs from what the document says of its status."""
    responses = document["paths"][operation.path][operation.method.lower()]["responses"]
    described = responses.get(str(response.status_code) if response.is_success else "default")
    if described is None:
        return [f"{response.status_code} is not described"]
    media_type = response.headers.get("content-type", "").partition(";")[0]
    content = {name.partition(";")[0]: each for name, each in described.get("content", {}).items()}
    if "*/*" in content or not (content or response.content):
        return []
    if media_type not in content:
        return [f"{media_type} is not described"]
    if not media_type.endswith("json"):
        return []
    schema = content[media_type]["schema"] | {"components": document["components"]}
    return [fault.message for fault in Draft202012Validator(schema).iter_errors(response.json())]


# The server's threads use `random`, which Hypothesis takes for a strategy's doing.
@pytest.mark.filterwarnings("ignore:Do not use the `random` module")
def test_no_request_is_a_server_error_and_each_answer_fits_its_schema(deployment, caplog):
    server, model = deployment
    model.script = script
    document = server.json("GET", "/openapi.json")
    schema = schemathesis.openapi.from_dict(deepcopy(document))
    routes = declared()
    failures, sent, succeeded = [], 0, set()
    for operation in (result.ok() for result in schema.get_all_operations()):
        name = f"{operation.method.upper()} {operation.path}"
        route, make_world = routes[name]
        world = make_world(new_team(server, model))
        real = {
            parameter: quote(str(getattr(world, route.given.get(parameter, parameter))), safe="")
            for parameter in re.findall(r"{(\w+)}", operation.path)
        }
        if route.shows:  # Or a list would have no item to hold to its schema.
            getattr(world, route.shows)
        caller = world.team.root if route.admin else world.ann
        for parameters, query, body in requests(operation, name, route, real):
            content = body if isinstance(body, bytes | None) else json.dumps(body)
            path = operation.path.format_map(parameters)
            response = caller.request(operation.method, path, params=query, content=content)
            sent += 1
            if response.status_code == 500 or '"internal_error"' in response.text:
                failures.append(f"{operation.method} {path} {query} {content!r}")
            failures += [f"{name}: {each}" for each in faults_in(response, operation, document)]
            if response.is_success:
                succeeded.add(name)
    assert failures == []
    assert {
        name for name, (route, _) in routes.items() if route.owner_gets == OK
    } - succeeded == set()
    assert [r.getMessage() for r in caplog.records if r.levelno >= logging.ERROR] == []
    assert sent > 4 * len(routes)
