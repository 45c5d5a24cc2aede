"""The benchmark agent on Agno's AgentOS AG-UI interface, with sessions in Postgres.

Needs MODEL_URL and DATABASE_URL (postgresql://...).
"""

import os

from agno.agent import Agent
from agno.db.postgres import AsyncPostgresDb
from agno.models.openai import OpenAIChat
from agno.os import AgentOS
from agno.os.interfaces.agui import AGUI

# Telemetry is on by default, and this variable overrides the agent's own argument.
os.environ["AGNO_TELEMETRY"] = "false"


async def add(a: int, b: int) -> int:
    """Add two integers."""
    return a + b


db_url = os.environ["DATABASE_URL"].replace("postgresql://", "postgresql+psycopg://", 1)
agent = Agent(
    id="bench",
    model=OpenAIChat(id="gpt-4o-mini", base_url=os.environ["MODEL_URL"], api_key="unused"),
    instructions="You are a helpful assistant.",
    tools=[add],
    db=AsyncPostgresDb(db_url=db_url),
    add_history_to_context=True,  # the interface passes on only the last user message
    telemetry=False,
)
agent_os = AgentOS(agents=[agent], interfaces=[AGUI(agent=agent)], telemetry=False, tracing=False)
app = agent_os.get_app()
