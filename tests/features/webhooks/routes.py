"""Who may call each route, for tests/teams/test_every_route.py."""

from functools import cached_property

from tests.support import wait_for
from tests.teams import test_every_route
from tests.teams.test_every_route import EACH_ADMIN, OWN, Route, answers

ROUTES = {
    "GET /api/webhooks/deliveries": Route(EACH_ADMIN, shows="delivery", admin=True),
    "POST /api/webhooks/deliveries/{delivery}/resend": Route(
        answers(stranger=403, viewer=403), admin=True
    ),
}


class World(test_every_route.World):
    @cached_property
    def delivery(self):
        self.ann.submit("please-pay", "poet", metadata={"note": OWN})
        listed = wait_for(lambda: self.team.root.json("GET", "/api/webhooks/deliveries")["items"])
        return listed[0]["id"]
