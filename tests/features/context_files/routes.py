"""Who may call each route, for tests/teams/test_every_route.py."""

from tests.teams.test_every_route import AGENT, OWNER_ALONE, VIEWER_MAY, Route, World

__all__ = ["ROUTES", "World"]

ROUTES = {
    f"GET {AGENT}/knowledge": Route(VIEWER_MAY),
    f"GET {AGENT}/documents": Route(VIEWER_MAY, shows="path"),
    f"GET {AGENT}/documents/{{path}}": Route(OWNER_ALONE),
}
