"""The benchmark agent on ag-ui-langgraph, with the Postgres checkpointer.

Needs MODEL_URL and DATABASE_URL (postgresql://...).
"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import langsmith
from ag_ui_langgraph import LangGraphAgent, add_langgraph_fastapi_endpoint
from fastapi import FastAPI
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from pydantic import SecretStr

langsmith.configure(enabled=False)  # whatever the environment says


async def add(a: int, b: int) -> int:
    """Add two integers."""
    return a + b


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    model = ChatOpenAI(
        model="gpt-4o-mini", base_url=os.environ["MODEL_URL"], api_key=SecretStr("unused")
    )
    async with AsyncPostgresSaver.from_conn_string(os.environ["DATABASE_URL"]) as checkpointer:
        await checkpointer.setup()
        graph = create_agent(
            model, [add], system_prompt="You are a helpful assistant.", checkpointer=checkpointer
        )
        # By default the adapter also sends every LangGraph event, which costs more.
        agent = LangGraphAgent(name="bench", graph=graph, emit_raw_events=False)
        add_langgraph_fastapi_endpoint(app, agent, "/agui")
        yield


app = FastAPI(lifespan=lifespan)
