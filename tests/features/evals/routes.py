"""Who may call each route, for tests/teams/test_every_route.py."""

from tests.teams.test_every_route import VIEWER_MAY, Route, World

__all__ = ["ROUTES", "World"]
ROUTES = {"GET /api/runs/{run}/case": Route(VIEWER_MAY, shows="run")}
