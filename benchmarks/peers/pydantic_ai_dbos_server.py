"""The benchmark agent on Pydantic AI, in a DBOS workflow. Its stream itself is not stored.

Needs MODEL_URL and DATABASE_URL.
"""

import asyncio
import os
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from dbos import DBOS
from fastapi import FastAPI, Request, Response
from pydantic_ai import Agent, RunContext
from pydantic_ai.durable_exec.dbos import DBOSDurability
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.ui.ag_ui import AGUIAdapter

os.environ.update(PYDANTIC_AI_NO_VERSION_CHECK="1", PYDANTIC_AI_NO_BANNER="1")
DBOS(
    config={
        "name": "bench",
        "system_database_url": os.environ["DATABASE_URL"],
        "log_level": "ERROR",
    }
)
streams: dict[str, asyncio.Queue[Any]] = {}


@DBOS.step()
async def add(a: int, b: int) -> int:
    """Add two integers."""
    return a + b


async def pass_on(context: RunContext[str], events: AsyncIterable[Any]) -> None:
    async for event in events:
        streams[context.deps].put_nowait(event)


provider = OpenAIProvider(base_url=os.environ["MODEL_URL"], api_key="unused")
agent = Agent(
    OpenAIChatModel("gpt-4o-mini", provider=provider),
    name="bench",
    deps_type=str,
    instructions="You are a helpful assistant.",
    tools=[add],
    capabilities=[DBOSDurability(event_stream_handler=pass_on)],
)


@DBOS.workflow()
async def converse(run_id: str, prompt: str) -> str:
    return (await agent.run(prompt, deps=run_id)).output


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    DBOS.launch()
    yield


app = FastAPI(lifespan=lifespan)


@app.post("/agui")
async def run_agent(request: Request) -> Response:
    adapter = await AGUIAdapter.from_request(request, agent=agent)
    given = adapter.run_input

    async def events() -> AsyncIterator[Any]:
        queue = streams[given.run_id] = asyncio.Queue()
        running = asyncio.create_task(converse(given.run_id, given.messages[-1].content))
        running.add_done_callback(lambda _: queue.put_nowait(None))
        while (event := await queue.get()) is not None:
            yield event
        del streams[given.run_id]
        await running

    return adapter.streaming_response(adapter.transform_stream(events()))
