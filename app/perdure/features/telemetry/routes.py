"""What monitors and directories read: the metrics, and the agent card."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from perdure.core.errors import NotFound
from perdure.core.identity import LOCAL_USER
from perdure.core.settings import Settings
from perdure.features.telemetry.metrics import Metrics
from perdure.project.catalog import Project
from perdure.web.addresses import base_url
from perdure.web.callers import require_operator
from perdure.web.cards import A2A_FEATURE, Card, CardInterface, a2a_interfaces, agent_url
from perdure.web.routing import Given

router = APIRouter(tags=["operations"])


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
    """One agent's A2A card. It is public, and absent until `agent_card` is set."""
    if (card := settings.agent_card) is None:
        raise NotFound("There is no agent card. Set `agent_card` in perdure.toml to publish one.")
    if (agent := project.agents.get(card.agent)) is None:
        raise NotFound(f"agent_card.agent: the project has no agent {card.agent!r}.")
    url = card.url or base_url(request)
    interfaces = [CardInterface(url=f"{agent_url(url, agent)}/ag-ui", protocol_binding="AG-UI")]
    if A2A_FEATURE not in settings.disabled_features:
        interfaces += a2a_interfaces(url, agent)
    return Card.of(
        agent,
        project,
        settings.sign_in_is_on(LOCAL_USER),
        name=card.name or None,
        description=card.description or None,
        supported_interfaces=interfaces,
    )
