"""Listing agents, and starting their runs."""

import asyncio
from dataclasses import asdict

from ag_ui.core import InputContent
from fastapi import Request, Response
from pydantic import field_validator

from perdure.core.agent import json_schema_of
from perdure.core.values import Json, new_id
from perdure.faces.agui import exchange as agui
from perdure.faces.rest import profiles
from perdure.run.submission import Submission
from perdure.web import views
from perdure.web.inputs import Choices, said
from perdure.web.problems import JsonResponse
from perdure.web.route import CALLER
from perdure.web.routing import EVENT_STREAM, Body, Caller, accepted, api, base_url
from perdure.web.sessions import while_signed_in
from perdure.web.sse import disconnection

router, debug_router = api("agents"), api("debug")

RUN_AGENT_INPUT = {
    "requestBody": {
        "required": True,
        "description": "AG-UI's RunAgentInput.",
        "content": {
            "application/json": {
                "schema": {"type": "object", "required": ["threadId", "runId", "messages"]},
                "example": {
                    "threadId": "thread-1",
                    "runId": "run-1",
                    "messages": [{"id": "message-1", "role": "user", "content": "Hello"}],
                },
            }
        },
    }
}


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


@router.get("/agents")
async def list_agents(caller: Caller) -> Response:
    items = await profiles.listing(caller.runtime, caller.user)
    return JsonResponse({"items": items, "nextCursor": None})


@router.get("/agents/{agent}")
async def get_agent(caller: Caller, agent: str) -> Response:
    return JsonResponse(await profiles.profile(caller.runtime, caller.user, agent))


@router.post("/agents/{agent}/ag-ui", responses=EVENT_STREAM, openapi_extra=RUN_AGENT_INPUT)
async def stream_run(request: Request, agent: str) -> Response:
    """Run the agent and stream its events. A known `runId` reattaches."""
    return await agui.answer(request.scope[CALLER], agent, base_url(request))


@router.post("/agents/{agent}/generate")
async def generate(caller: Caller, agent: str, body: Generate) -> Response:
    """Run the agent and wait for its answer."""
    result = await _answer(caller, body.submission(caller, agent))
    del result["messages"]
    return JsonResponse(result)


@router.post("/agents/{agent}/runs", status_code=202)
async def start_run(caller: Caller, agent: str, body: Generate) -> Response:
    """Run the agent in the background."""
    return accepted(await caller.runtime.submit(body.submission(caller, agent, background=True)))


@debug_router.get("/debug/agent")
async def debug_agent(caller: Caller, agent: str = "assistant", input: str = "Hello") -> Response:
    result = await _answer(caller, Submission(agent, caller.user, [said(input)]))
    return JsonResponse({"text": result["text"]})


@debug_router.get("/debug/problems")
async def list_problems(caller: Caller) -> Response:
    """What discovery found wrong in the project's files, as `perdure check` lists it."""
    items = [asdict(problem) for problem in caller.runtime.project.problems]
    return JsonResponse({"items": items, "nextCursor": None})


async def _answer(caller: Caller, submission: Submission) -> Json:
    runtime = caller.runtime
    run = await runtime.submit(submission)

    async def cancel_on_disconnect() -> None:
        if run.agent.on_disconnect == "cancel":
            await disconnection(caller.request.receive)
            await runtime.cancel(run.key)

    watcher = asyncio.create_task(cancel_on_disconnect())
    try:
        async with while_signed_in(caller, run):
            return await views.answer(runtime, run)
    finally:
        watcher.cancel()
