"""Who may call each route, for tests/teams/test_every_route.py."""

from functools import cached_property

from tests.support import call
from tests.support.issuer import Issuer
from tests.support.shop import Shop
from tests.teams import test_every_route
from tests.teams.test_every_route import EACH_THEIR_OWN, OWNER_ALONE, Route, answers

ROUTES = {
    "GET /api/mcp/sign-ins": Route(EACH_THEIR_OWN, shows="sign_in"),
    "POST /api/mcp/sign-ins": Route(answers(), lambda _: World.callback, shows="sign_in"),
    "DELETE /api/mcp/sign-ins/{sign_in}": Route(OWNER_ALONE),
}


class World(test_every_route.World):
    callback = None

    @cached_property
    def sign_in(self):
        with Shop() as shop:
            issuer = Issuer(shop)
            keys = f"tools: true\nmcp-servers: {{mark-own: {{url: '{shop.url}'}}}}"
            self.ann.json("POST", "/api/agents", {"id": "buyer", "definition": f"---\n{keys}\n---"})
            self.team.model.reply(call("sign_in_to_mark-own"))
            url = self.ann.chat(agent="buyer").interrupts[0]["metadata"]["url"]
            World.callback = {"callbackUrl": issuer.consent(url, "ann")}
            return self.ann.json("POST", "/api/mcp/sign-ins", World.callback)["id"]
