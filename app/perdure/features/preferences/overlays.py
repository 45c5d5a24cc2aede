"""Reading and writing an agent's instruction overlays."""

from perdure.cluster.runtime import Runtime
from perdure.core.identity import User
from perdure.features.preferences import store as preferences
from perdure.features.preferences.store import Scope


async def read(runtime: Runtime, user: User, agent_id: str, scope: Scope) -> str:
    """People keep their own after they lose the agent, until they remove it."""
    text = await runtime.database.read(preferences.overlay, user, agent_id, scope)
    if not (text and scope == "user"):
        await runtime.agents.level(user, agent_id)
    return text


async def write(runtime: Runtime, user: User, agent_id: str, scope: Scope, text: str) -> None:
    """No text removes it."""
    if text:
        await runtime.agents.level(user, agent_id)
    else:
        await read(runtime, user, agent_id, scope)
    await runtime.database.write(preferences.set_overlay, user, agent_id, scope, text)
