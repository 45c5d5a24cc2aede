"""Who may call each route, for tests/teams/test_every_route.py."""

from functools import cached_property

from tests.teams import test_every_route
from tests.teams.test_every_route import EACH_THEIR_OWN, OWN, THREAD, VIEWER_MAY, Route

ANSWER = {"message": "answer"}
ROUTES = {
    f"PUT {THREAD}/messages/{{message}}/feedback": Route(VIEWER_MAY, {"score": 1}, given=ANSWER),
    f"DELETE {THREAD}/messages/{{message}}/feedback": Route(VIEWER_MAY, given=ANSWER),
    "GET /api/feedback": Route(EACH_THEIR_OWN, shows="rating"),
    "GET /api/feedback/counts": Route(EACH_THEIR_OWN),
}


class World(test_every_route.World):
    @cached_property
    def answer(self):
        return self.ann.json("GET", f"/api/threads/{self.thread}/messages")["items"][-1]["id"]

    @cached_property
    def rating(self):
        path = f"/api/threads/{self.thread}/messages/{self.answer}/feedback"
        return self.ann.json("PUT", path, {"score": -1, "comment": OWN})
