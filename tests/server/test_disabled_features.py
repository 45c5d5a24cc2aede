"""A feature that is switched off loses its routes, tools and pages, and keeps its data."""

import re

import pytest

from perdure.app import FEATURES
from perdure.core.settings import Settings
from perdure.run.capability import Stage
from perdure.web.feature import Features

OPTIONAL = [feature for feature in FEATURES if not feature.always_on]
NAMES = [feature.name for feature in OPTIONAL]
SKILL = "---\nname: greet\ndescription: Greets.\n---\nSay hello."


@pytest.mark.uses("tasks")
def test_routes_tools_and_pages_go(project, host, model):
    folder = project({"agents/assistant.md": "Hi.", "skills/greet/SKILL.md": SKILL})

    def offered(**settings):
        server = host(folder, **settings)
        paths = server.json("GET", "/openapi.json")["paths"]
        pages = set(re.findall(r"/features/(\w+)/console/", server.get("/ui/").text))
        assert server.chat().text == "OK"
        assert server.json("GET", "/api/needs-you")["items"] == []
        status = server.get("/api/tasks").status_code
        server.stop()
        return (
            {(m.upper(), p) for p in paths for m in paths[p]},
            pages,
            model.last.tool_names,
            status,
        )

    routes, pages, tools, status = offered()
    fewer_routes, fewer_pages, fewer_tools, refusal = offered(disabled_features=NAMES)

    theirs = [route for each in OPTIONAL for router in each.routers for route in router.routes]
    assert routes - fewer_routes == {
        (method, route.path_format)
        for route in theirs
        for method in route.methods
        if route.include_in_schema
    }
    assert (status, refusal) == (200, 404)
    assert "skills" in pages
    assert fewer_pages == pages - set(NAMES)
    assert ("load_skill" in tools, fewer_tools) == (True, [])


def test_what_confines_a_run_outlasts_its_feature():
    """Or a delegate that began before the deploy would lose its caller's restrictions."""
    features = Features(FEATURES, Settings(disabled_features=["delegates"]))
    [off] = features.disabled

    kept = features.by_stage(lambda feature: feature.capabilities)

    assert [stage for stage, hook in off.capabilities.items() if hook in kept] == [Stage.CONFINE]
