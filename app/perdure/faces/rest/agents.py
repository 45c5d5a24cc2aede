"""Listing agents, and starting their runs."""

from ag_ui.core import InputContent
from pydantic import field_validator

from perdure.core.agent import json_schema_of
from perdure.core.values import Json, new_id
from perdure.project.catalog import Project
from perdure.project.problems import Level
from perdure.run.submission import Submission
from perdure.web.gateway import Gateway
from perdure.web.inputs import Choices, said
from perdure.web.profiles import AgentProfile, AgentSummary, Profiles
from perdure.web.resources import Accepted, RunOutput, RunProgress
from perdure.web.routing import Body, Caller, Given, Listing, Resource, api

router, debug_router = api("agents"), api("debug")


class Generate(Choices, Body):
    input: str | list[InputContent]
    thread_id: str | None = None
    run_id: str | None = None
    output_schema: Json | None = None

    @field_validator("output_schema")
    @classmethod
    def _check_schema(cls, schema: Json | None) -> Json | None:
        return json_schema_of(schema)

    def submission(self, caller: Caller, agent: str, background: bool = False) -> Submission:
        options = self.options()
        if self.output_schema is not None:
            options["output_schema"] = self.output_schema
        run_id = new_id() if self.run_id is None else self.run_id
        # A request that is sent again must mean the same thread.
        thread_id = (self.run_id or new_id()) if self.thread_id is None else self.thread_id
        return Submission(
            agent,
            caller.user,
            [said(self.input)],
            thread_id,
            run_id,
            options,
            background=background,
        )


class Generated(RunProgress, RunOutput, Accepted):
    pass


class DebugAnswer(Resource):
    text: str


class FileProblem(Resource):
    file: str
    line: int
    level: Level
    message: str


@router.get("/agents")
async def list_agents(caller: Caller, profiles: Given[Profiles]) -> Listing[AgentSummary]:
    return Listing(items=await profiles.listing(caller.user))


@router.get("/agents/{agent}")
async def get_agent(caller: Caller, profiles: Given[Profiles], agent: str) -> AgentProfile:
    return await profiles.get(caller.user, agent)


@router.post("/agents/{agent}/generate")
async def generate(
    caller: Caller, gateway: Given[Gateway], agent: str, body: Generate
) -> Generated:
    """Run the agent and wait for its answer."""
    run = await gateway.submit(body.submission(caller, agent))
    return Generated.model_validate(await gateway.result(caller, run))


@router.post("/agents/{agent}/runs", status_code=202)
async def start_run(
    caller: Caller, gateway: Given[Gateway], agent: str, body: Generate
) -> Accepted:
    """Run the agent in the background."""
    run = await gateway.submit(body.submission(caller, agent, background=True))
    return Accepted(run_id=run.id, thread_id=run.thread_id)


@debug_router.get("/debug/agent")
async def debug_agent(
    caller: Caller, gateway: Given[Gateway], agent: str = "assistant", input: str = "Hello"
) -> DebugAnswer:
    run = await gateway.submit(Submission(agent, caller.user, [said(input)]))
    return DebugAnswer.model_validate(await gateway.result(caller, run))


@debug_router.get("/debug/problems")
async def list_problems(project: Given[Project]) -> Listing[FileProblem]:
    """What discovery found wrong in the project's files, as `perdure check` lists it."""
    found = [FileProblem.model_validate(each, from_attributes=True) for each in project.problems]
    return Listing(items=found)
