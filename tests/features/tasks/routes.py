"""Who may call each route, for tests/teams/test_every_route.py."""

from functools import cached_property

from tests.support import wait_for
from tests.teams import test_every_route
from tests.teams.test_every_route import EACH_THEIR_OWN, OWN, OWNER_ALONE, VIEWER_MAY, Route

ROUTES = {
    "GET /api/needs-you": Route(EACH_THEIR_OWN, shows="stuck_task"),
    "GET /api/tasks": Route(EACH_THEIR_OWN, shows="task"),
    "POST /api/tasks": Route(VIEWER_MAY, {"title": "Hi", "agent": "poet", "wake": False}),
    "GET /api/tasks/{task}": Route(OWNER_ALONE),
    "DELETE /api/tasks/{task}": Route(OWNER_ALONE),
    "POST /api/tasks/{task}/approve": Route(OWNER_ALONE, given={"task": "submitted_task"}),
    "POST /api/tasks/{task}/reject": Route(
        OWNER_ALONE, {"reason": "No."}, given={"task": "submitted_task"}
    ),
    "POST /api/tasks/{task}/unblock": Route(OWNER_ALONE, given={"task": "stuck_task"}),
    "POST /api/tasks/{task}/skip": Route(OWNER_ALONE),
    "POST /api/tasks/{task}/wake": Route(OWNER_ALONE),
}


class World(test_every_route.World):
    def _task(self, status, **more):
        task = self.ann.json("POST", "/api/tasks", {"title": OWN, "agent": "poet", **more})["id"]
        wait_for(lambda: self.ann.json("GET", f"/api/tasks/{task}")["status"] == status)
        return task

    @cached_property
    def task(self):
        return self._task("ready", wake=False)

    @cached_property
    def submitted_task(self):
        return self._task("needs_check", details="please-submit", checker="ann")

    @cached_property
    def stuck_task(self):
        return self._task("stuck")
