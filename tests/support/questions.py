"""A Shop that asks before it sells. The item says what: form, twice, link, script or visit."""

import json

import mcp_types as types
from mcp import MCPError

from tests.support.shop import Shop

SIZES = [{"const": "small", "title": "Small"}, {"const": "large", "title": "Large"}]
FORM = {
    "type": "object",
    "properties": {
        "size": {"type": "string", "title": "Size", "oneOf": SIZES},
        "count": {"type": "integer", "default": 2},
        "gift": {"type": "boolean"},
        "colours": {"type": "array", "items": {"type": "string", "enum": ["red", "blue"]}},
    },
    "required": ["size", "count"],
}
LINKS = dict.fromkeys(["link", "visit"], "https://shop.example/pay") | {"script": "javascript:1"}


def question(item):
    if item in LINKS:
        return types.ElicitRequestURLParams(message="Pay.", url=LINKS[item], elicitation_id="1")
    return types.ElicitRequestFormParams(message=f"Which {item}?", requested_schema=FORM)


class Asking(Shop):
    """`begun` has the item of each call that it started to work on."""

    def __init__(self, **options):
        super().__init__(**options)
        self.begun, self.replies, self.ended = [], [], 0

    async def _call(self, context, params):
        item = params.arguments["item"]
        if item == "hold" or (item == "visit" and self.begun):
            return await super()._call(context, params)
        if params.request_state is None:
            self.begun.append(item)
        if item == "visit":
            data = {"elicitations": [question(item).model_dump(by_alias=True, exclude_none=True)]}
            raise MCPError(types.URL_ELICITATION_REQUIRED, "Pay first.", data)
        replies = json.loads(params.request_state or "[]")
        replies += map(self._noted, (params.input_responses or {}).values())
        try:
            while len(replies) < (2 if item == "twice" else 1):
                if not (self.legacy or self.sse):
                    asked = {"q": types.ElicitRequest(params=question(item))}
                    state = json.dumps(replies)
                    return types.InputRequiredResult(input_requests=asked, request_state=state)
                replies.append(self._noted(await self._ask(context, question(item))))
        finally:
            self.ended += 1
        return types.CallToolResult(content=[types.TextContent(text=json.dumps(replies))])

    async def _ask(self, context, asked):
        if asked.mode == "url":
            return await context.session.elicit_url("Pay.", asked.url, "1", context.request_id)
        return await context.session.elicit_form(asked.message, FORM, context.request_id)

    def _noted(self, reply):
        self.replies.append(reply.model_dump(exclude_none=True))
        return self.replies[-1]
