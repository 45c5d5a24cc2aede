"""AG-UI's route."""

from fastapi import Response

from perdure.faces.agui.exchange import Exchange
from perdure.web.addresses import base_url
from perdure.web.routing import EVENT_STREAM, Caller, Given, api

router = api("agents")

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


@router.post("/agents/{agent}/ag-ui", responses=EVENT_STREAM, openapi_extra=RUN_AGENT_INPUT)
async def stream_run(caller: Caller, exchange: Given[Exchange], agent: str) -> Response:
    """Run the agent and stream its events. A known `runId` reattaches.

    With `Prefer: respond-async` the answer is a 202 with the run's ids, and no stream.
    """
    return await exchange.answer(caller, agent, base_url(caller.request))
