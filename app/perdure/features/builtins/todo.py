"""`todo`: a list in the shared state, under `todos`, so that clients can show it."""

from typing import Literal

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from perdure.core.errors import ToolError
from perdure.core.function_tool import tool
from perdure.core.tools import ToolContext
from perdure.core.values import Json

MAX_ITEMS = 100
MAX_TEXT = 400

Status = Literal["pending", "in_progress", "completed"]


class Item(TypedDict):
    id: str
    text: str
    status: Status


ITEMS = TypeAdapter(list[Item])


# The state is saved with the result, so an attempt that a crash cut short changed nothing.
@tool(effect="idempotent")
async def todo(
    ctx: ToolContext,
    action: Literal["add", "update", "complete", "remove", "list", "clear"],
    text: str | None = None,
    id: str | None = None,
    status: Status | None = None,
) -> Json:
    """Keep a to-do list that the person can see. Every action returns the whole list.

    Args:
        text: The item's text, for add or update.
        id: The item to update, complete or remove.
    """
    if text and len(text) > MAX_TEXT:
        raise ToolError(f"An item's text is limited to {MAX_TEXT} characters.")
    items = [] if action == "clear" else _items(ctx.state)
    if action == "add":
        if not text:
            raise ToolError("To add an item, give its `text`.")
        if len(items) >= MAX_ITEMS:
            raise ToolError(f"The list is full at {MAX_ITEMS} items. Remove some.")
        last = max((int(item["id"]) for item in items if item["id"].isdecimal()), default=0)
        items.append(Item(id=str(last + 1), text=text, status=status or "pending"))
    elif action in ("update", "complete", "remove"):
        if not (item := next((item for item in items if item["id"] == id), None)):
            known = ", ".join(item["id"] for item in items) or "none"
            raise ToolError(f"Give the `id` of an item. There are: {known}.")
        item["text"] = text or item["text"]
        item["status"] = "completed" if action == "complete" else status or item["status"]
        if action == "remove":
            items.remove(item)
    ctx.state["todos"] = items
    return {"todos": items}


def _items(state: Json) -> list[Item]:
    try:
        return ITEMS.validate_python(state.get("todos") or [])
    except ValidationError:  # The client sends the state back, and may have changed it.
        raise ToolError("`todos` in the shared state is not a to-do list. Clear it.") from None
