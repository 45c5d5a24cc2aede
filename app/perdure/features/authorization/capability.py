"""An agent's `authorization-policy`: the host application's say on each call."""

import asyncio
import copy
import logging

from perdure.core.calling import call_user
from perdure.core.errors import Forbidden, ToolError
from perdure.core.host import Host
from perdure.core.identity import AuthorizationRequest
from perdure.run import inheritance
from perdure.run.capability import Capability
from perdure.run.context import Call
from perdure.run.options import PROJECT
from perdure.run.run import Run

logger = logging.getLogger("perdure")


class Authorization(Capability):
    def __init__(self, host: Host, ids: list[str]) -> None:
        registered = host.authorization_policies
        for name in ids:
            if name not in registered:
                raise Forbidden(
                    f"The authorization policy {name!r} is not registered, so nothing runs. "
                    "Pass it to create_app in `authorization_policies`.",
                    code="unknown_authorization_policy",
                )
        self._policies = {name: registered[name] for name in ids}

    async def permit(self, call: Call) -> None:
        run = call.run
        for name, policy in self._policies.items():
            arguments, project = copy.deepcopy(call.raw_arguments), PROJECT.get(run)
            request = AuthorizationRequest(
                run.user, run.agent.id, project, call.tool.name, arguments
            )
            try:
                async with asyncio.timeout(run.settings.tool_timeout_seconds):
                    verdict = await call_user(policy, request)
            except ToolError:
                raise
            except Exception as error:  # Its message is the host's, and not for a model.
                logger.warning("The authorization policy %s raised %s.", name, type(error).__name__)
                verdict = False
            if verdict is not True:
                raise ToolError(f"The authorization policy {name!r} refuses this call.")


async def authorization(run: Run, host: Host) -> Capability | None:
    return Authorization(host, ids) if (ids := inheritance.policies(run)) else None
