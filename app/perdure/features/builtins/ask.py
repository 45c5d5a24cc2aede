"""`ask_user`."""

from typing import Annotated

from pydantic import Field

from perdure.core.errors import ToolError
from perdure.core.function_tool import tool
from perdure.core.tools import ToolContext
from perdure.core.values import Json
from perdure.run.context import Call


@tool(effect="read")
async def ask_user(
    call: Annotated[Call, ToolContext],
    question: Annotated[str, Field(min_length=1)],
    choices: list[str] | None = None,
) -> Json:
    """Ask the person a question, and wait for the answer.

    Args:
        choices: The only answers that they can give. Leave it out to let them write one.
    """
    choices = list(dict.fromkeys(choices or ()))
    field = {"type": "string", "enum": choices} if choices else {"type": "string"}
    schema = {"type": "object", "properties": {"answer": field}, "required": ["answer"]}
    answer = call.ask("question", "input_required", question, schema, choices=choices)
    if answer.cancelled:
        raise ToolError("The person did not answer.")
    return {"answer": answer.payload["answer"]}
