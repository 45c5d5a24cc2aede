"""The benchmark agent on Pydantic AI's AG-UI adapter, without persistence.

Needs MODEL_URL.
"""

import os

from fastapi import FastAPI, Request, Response
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.ui.ag_ui import AGUIAdapter

# Instrumentation is opt-in, but the daily update check is opt-out.
os.environ.update(PYDANTIC_AI_NO_VERSION_CHECK="1", PYDANTIC_AI_NO_BANNER="1")


async def add(a: int, b: int) -> int:
    """Add two integers."""
    return a + b


provider = OpenAIProvider(base_url=os.environ["MODEL_URL"], api_key="unused")
agent = Agent(
    OpenAIChatModel("gpt-4o-mini", provider=provider),
    instructions="You are a helpful assistant.",
    tools=[add],
)
app = FastAPI()


@app.post("/agui")
async def run_agent(request: Request) -> Response:
    return await AGUIAdapter.dispatch_request(request, agent=agent)
