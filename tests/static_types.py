"""What a user's type checker must conclude. mypy checks this with the source."""

from collections.abc import Awaitable, Callable
from typing import Any, assert_type

from pydantic import BaseModel

from perdure import Agent, Result, RunRequest, generate, get_agent


class Invoice(BaseModel):
    total: float


async def passing(request: RunRequest, next: Callable[[], Awaitable[Result[Any]]]) -> Result[Any]:
    assert_type(request.input, str)
    return await next()


async def objects() -> None:
    agent = Agent(output_schema=Invoice, middleware=[passing])
    assert_type((await agent.generate("")).object, Invoice)
    assert_type((await agent.generate("", output_schema=list[int])).object, list[int])
    assert_type((await agent.generate("", output_schema={"type": "object"})).object, Any)
    assert_type((await get_agent("a").generate("", output_schema=Invoice)).object, Invoice)
    result = await generate("", output_schema=Invoice)
    assert_type(result.object, Invoice)
    result.object.totl = 1  # type: ignore[attr-defined]
