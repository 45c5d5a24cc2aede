"""Who may call each route, for tests/teams/test_every_route.py."""

from functools import cached_property

from tests.teams import test_every_route
from tests.teams.test_every_route import AGENT, OWN, OWNER_ALONE, VIEWER_MAY, Route

ROUTES = {
    f"GET {AGENT}/memories": Route(VIEWER_MAY, shows="memory"),
    f"POST {AGENT}/memories": Route(VIEWER_MAY, {"kind": "lesson", "text": "Rhyme."}),
    f"GET {AGENT}/memories/{{memory}}": Route(OWNER_ALONE),
    f"PUT {AGENT}/memories/{{memory}}": Route(OWNER_ALONE, {"text": "Rhyme."}),
    f"DELETE {AGENT}/memories/{{memory}}": Route(OWNER_ALONE),
    f"POST {AGENT}/memories/{{memory}}/share": Route(OWNER_ALONE),
    f"POST {AGENT}/memories/{{memory}}/unshare": Route(OWNER_ALONE),
    f"POST {AGENT}/memories/{{memory}}/promote": Route(OWNER_ALONE),
}


class World(test_every_route.World):
    @cached_property
    def memory(self):
        body = {"kind": "lesson", "text": OWN}
        return self.ann.json("POST", "/api/agents/poet/memories", body)["id"]
