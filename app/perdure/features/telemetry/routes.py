"""What monitors and directories read: the metrics, and the agent card."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from perdure.core.errors import NotFound
from perdure.features.telemetry.metrics import Metrics
from perdure.web.callers import require_operator
from perdure.web.problems import JsonResponse
from perdure.web.route import SERVER
from perdure.web.routing import base_url

metrics_router = APIRouter(tags=["operations"])
card_router = APIRouter(tags=["operations"])


@metrics_router.get("/metrics", response_class=Response)
async def metrics(request: Request) -> Response:
    """This process's figures, for Prometheus. With sign-in on, they take `metrics_token`."""
    runtime = await request.scope[SERVER].runtime()
    require_operator(request, runtime.settings)
    figures = runtime.service(Metrics)
    await figures.read_queue()
    return Response(generate_latest(figures.registry), media_type=CONTENT_TYPE_LATEST)


@card_router.get("/.well-known/agent-card.json")
async def agent_card(request: Request) -> Response:
    """An A2A card, for discovery alone. It is public, and absent until `agent_card` is set."""
    runtime = await request.scope[SERVER].runtime()
    if (card := runtime.settings.agent_card) is None:
        raise NotFound("There is no agent card. Set `agent_card` in perdure.toml to publish one.")
    agent = runtime.project.agents.get(card.agent)
    if agent is None:
        raise NotFound(f"agent_card.agent: the project has no agent {card.agent!r}.")
    name, description = agent.name or agent.id, agent.description or agent.name or agent.id
    skills = [{"id": agent.id, "name": name, "description": description, "tags": ["agent"]}]
    for skill in runtime.project.selected_skills(agent).values():
        skills.append(
            {
                "id": skill.id,
                "name": skill.name,
                "description": skill.description,
                "tags": ["skill"],
            }
        )
    url = f"{(card.url or base_url(request)).rstrip('/')}/api/agents/{agent.id}/ag-ui"
    return JsonResponse(
        {
            "name": card.name or name,
            "description": card.description or description,
            "version": agent.version,
            "supportedInterfaces": [
                {"url": url, "protocolBinding": "AG-UI", "protocolVersion": "1.0"}
            ],
            "capabilities": {"streaming": True},
            "defaultInputModes": ["text/plain"],
            "defaultOutputModes": ["text/plain"],
            "skills": skills,
        }
    )
