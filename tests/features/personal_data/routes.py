"""Who may call each route, for tests/teams/test_every_route.py."""

from tests.teams import test_every_route
from tests.teams.test_every_route import EACH_ADMIN, Route

ANN = {"user": "person"}
ROUTES = {
    "GET /api/users/{user}/export": Route(EACH_ADMIN, shows="thread", given=ANN, admin=True),
    "DELETE /api/users/{user}": Route(EACH_ADMIN, given=ANN, admin=True),
}


class World(test_every_route.World):
    person = "ann"
