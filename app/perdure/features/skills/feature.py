from perdure.core.agent import AgentDefinition
from perdure.features.skills import store, tools
from perdure.features.skills.capability import skills
from perdure.features.skills.masking import keep_masking
from perdure.features.skills.routes import router
from perdure.run.capability import Stage
from perdure.store.personal import PersonalData, Section
from perdure.web.feature import Feature


def needed_by(agent: AgentDefinition) -> str | None:
    return "skills" if agent.skills else "self-improvement" if agent.self_improvement else None


PERSONAL = PersonalData(
    deleted=[store.skill_versions.c.owner],
    renamed=[store.skill_versions.c.author],
    exported=[
        Section(
            "skills",
            store.skill_versions.c.author,
            "agent owner name version description instructions deleted created_at",
        )
    ],
)
FEATURE = Feature(
    "skills",
    capabilities={Stage.INSTRUCT: skills},
    tools=[tools.LOAD, tools.READ_REFERENCE, tools.RUN_SCRIPT, tools.WRITE, tools.DELETE],
    routers=[router],
    needed_by=needed_by,
    forget_agent=store.forget_agent,
    start=keep_masking,
    personal=PERSONAL,
)
