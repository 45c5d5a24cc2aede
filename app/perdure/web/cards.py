"""An agent's card, as A2A defines it."""

from collections.abc import Sequence
from typing import Any, Self
from urllib.parse import quote

from perdure.core.agent import AgentDefinition
from perdure.core.values import Json
from perdure.project.catalog import Project
from perdure.web.routing import OMITTED, Resource

A2A_FEATURE = "a2a"
SIGN_IN = {"scheme": "bearer", "description": "A Perdure key, or a JWT."}


class CardSkill(Resource):
    id: str
    name: str
    description: str
    tags: list[str]


class CardInterface(Resource):
    url: str
    protocol_binding: str
    protocol_version: str = "1.0"


class CardCapabilities(Resource):
    streaming: bool = True


class Card(Resource):
    name: str
    description: str
    version: str
    supported_interfaces: Sequence[CardInterface]
    capabilities: CardCapabilities = CardCapabilities()
    default_input_modes: tuple[str, ...] = ("text/plain", "application/json")
    default_output_modes: tuple[str, ...]
    skills: list[CardSkill]
    security_schemes: Json | None = OMITTED
    security_requirements: list[Json] | None = OMITTED

    @classmethod
    def of(cls, agent: AgentDefinition, project: Project, signs_in: bool, **more: Any) -> Self:
        name, description = agent.name or agent.id, agent.description or agent.name or agent.id
        skills = [CardSkill(id=agent.id, name=name, description=description, tags=["agent"])]
        skills += [
            CardSkill(id=skill.id, name=skill.name, description=skill.description, tags=["skill"])
            for skill in project.selected_skills(agent).values()
        ]
        output = "text/plain" if agent.output_schema is None else "application/json"
        fields: Json = {"name": name, "description": description, "default_output_modes": [output]}
        if signs_in:
            fields["security_schemes"] = {"bearer": {"httpAuthSecurityScheme": SIGN_IN}}
            fields["security_requirements"] = [{"schemes": {"bearer": {"list": []}}}]
        given = {name: value for name, value in more.items() if value is not None}
        return cls(version=agent.version, skills=skills, **(fields | given))


def agent_url(base_url: str, agent: AgentDefinition) -> str:
    return f"{base_url.rstrip('/')}/api/agents/{quote(agent.id, safe='')}"


def a2a_interfaces(base_url: str, agent: AgentDefinition) -> list[CardInterface]:
    url = f"{agent_url(base_url, agent)}/a2a"
    return [
        CardInterface(url=url, protocol_binding="JSONRPC", protocol_version=version)
        for version in ("1.0", "0.3")
    ]
