"""What monitors and directories read: the metrics, and the agent card."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from perdure.core.errors import NotFound
from perdure.core.settings import Settings
from perdure.features.telemetry.metrics import Metrics
from perdure.project.catalog import Project
from perdure.web.addresses import base_url
from perdure.web.callers import require_operator
from perdure.web.routing import Given, Resource

router = APIRouter(tags=["operations"])


class CardSkill(Resource):
    id: str
    name: str
    description: str
    tags: list[str]


class CardInterface(Resource):
    url: str
    protocol_binding: str = "AG-UI"
    protocol_version: str = "1.0"


class CardCapabilities(Resource):
    streaming: bool = True


class Card(Resource):
    name: str
    description: str
    version: str
    supported_interfaces: list[CardInterface]
    capabilities: CardCapabilities = CardCapabilities()
    default_input_modes: tuple[str, ...] = ("text/plain",)
    default_output_modes: tuple[str, ...] = ("text/plain",)
    skills: list[CardSkill]


class Exposition(Response):
    media_type = CONTENT_TYPE_LATEST


@router.get("/metrics", response_class=Exposition)
async def metrics(request: Request, settings: Given[Settings], figures: Given[Metrics]) -> Response:
    """This process's figures, for Prometheus. With sign-in on, they take `metrics_token`."""
    require_operator(request, settings)
    await figures.read_queue()
    return Exposition(generate_latest(figures.registry))


@router.get("/.well-known/agent-card.json")
async def agent_card(request: Request, settings: Given[Settings], project: Given[Project]) -> Card:
    """An A2A card, for discovery alone. It is public, and absent until `agent_card` is set."""
    if (card := settings.agent_card) is None:
        raise NotFound("There is no agent card. Set `agent_card` in perdure.toml to publish one.")
    if (agent := project.agents.get(card.agent)) is None:
        raise NotFound(f"agent_card.agent: the project has no agent {card.agent!r}.")
    name, description = agent.name or agent.id, agent.description or agent.name or agent.id
    skills = [CardSkill(id=agent.id, name=name, description=description, tags=["agent"])]
    skills += [
        CardSkill(id=skill.id, name=skill.name, description=skill.description, tags=["skill"])
        for skill in project.selected_skills(agent).values()
    ]
    url = f"{(card.url or base_url(request)).rstrip('/')}/api/agents/{agent.id}/ag-ui"
    return Card(
        name=card.name or name,
        description=card.description or description,
        version=agent.version,
        supported_interfaces=[CardInterface(url=url)],
        skills=skills,
    )
