"""A model behind an HTTP API, in any of the four wire formats."""

import functools
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from yarl import URL

from perdure.core.errors import ModelError
from perdure.core.messages import Message
from perdure.core.model import ModelDown, ModelInfo, ModelRequest, SystemPart
from perdure.core.reply import Reply
from perdure.core.values import Json, dumps
from perdure.models.endpoint import Endpoint
from perdure.models.failures import Failure
from perdure.models.formats.anthropic import AnthropicWriter
from perdure.models.formats.chat import ChatWriter
from perdure.models.formats.gemini import GeminiWriter
from perdure.models.formats.responses import ResponsesWriter
from perdure.models.formats.writer import Feature, Writer
from perdure.models.http import ModelClient

WRITERS: dict[str, type[Writer]] = {
    "openai-chat": ChatWriter,
    "openai-responses": ResponsesWriter,
    "anthropic": AnthropicWriter,
    "anthropic-vertex": AnthropicWriter,
    "google": GeminiWriter,
    "google-vertex": GeminiWriter,
}
MAX_REMEMBERED_REFUSALS = 1000
TRIED_ALONE = 5
SCHEMA_PROMPT = "Call tools as needed. Your final answer must be only JSON that fits this schema:\n"


class WireModel:
    def __init__(self, endpoint: Endpoint, info: ModelInfo, http: ModelClient) -> None:
        self.endpoint, self.info, self._http = endpoint, info, http
        self._format = WRITERS[endpoint.api]
        self._refused: frozenset[Feature] = frozenset()
        self._bad_files: deque[Feature] = deque(maxlen=MAX_REMEMBERED_REFUSALS)

    async def stream(self, request: ModelRequest, reply: Reply) -> None:
        reply.model = self.info.name
        schema = request.output_schema
        if schema is None or not request.tools or self._format.mixes_schema(self.endpoint):
            await self._ask(request, reply)
        else:
            await self._ask_tools_first(request, schema, reply)

    async def _ask_tools_first(self, request: ModelRequest, schema: Json, reply: Reply) -> None:
        """Where a response format would suppress calls, it is used only to redo a bad answer."""
        system = [*request.system, SystemPart(SCHEMA_PROMPT + dumps(schema))]
        draft = Reply()
        try:
            await self._ask(replace(request, system=system, output_schema=None), draft)
        except ModelDown:  # An answer that has broken off is redone, so the reply must show it.
            _copy(draft.close(), reply)
            raise
        finally:
            reply.usage += draft.usage
            reply.warnings += draft.warnings
        message = draft.close()
        answered = not message.tool_calls and draft.stop in ("end", "unknown")
        if answered and not (request.fits and await request.fits(message.text)):
            most = request.max_output_tokens
            left = most and max(most - draft.usage.output_tokens, 1)
            plain = replace(request, tools=(), provider_tools=(), max_output_tokens=left)
            return await self._ask(plain, reply)
        reply.response_model = draft.response_model
        reply.stop, reply.opaque, reply.sources = draft.stop, draft.opaque, draft.sources
        return _copy(message, reply)

    async def _ask(self, request: ModelRequest, reply: Reply) -> None:
        """Send the request, again without each optional feature that the server objects to."""
        refused, lasting = self._refused, []
        omissions: Iterator[list[Feature]] | None = None
        left_out: list[Feature] = []
        while True:
            writer = self._format(self.endpoint, request, {*refused, *self._bad_files, *left_out})
            secret = await self.endpoint.secret()
            try:
                await self._send(writer, secret, reply)
                break
            except Failure as failure:
                omissions = omissions or _omissions(writer)
                feature, fewer = (
                    (None, None) if reply.started else _remedy(writer, failure, omissions)
                )
                if feature:
                    refused |= {feature}
                    omissions, left_out = None, []  # They may have been suspected wrongly.
                    lasting += [feature] if writer.lasts(feature, failure) else []
                elif fewer:
                    left_out = fewer
                else:
                    raise failure.explained(self.endpoint, secret, writer.advice) from None
        reply.warnings += [text for text in writer.warnings if text not in reply.warnings]
        # Only a refusal that a success has confirmed is remembered.
        if lasting and len(self._refused) < MAX_REMEMBERED_REFUSALS:
            self._refused |= set(lasting)
        self._bad_files += left_out

    async def _send(self, writer: Writer, secret: str | None, reply: Reply) -> None:
        more = True
        while more:
            body = dumps(writer.body()).encode()
            try:
                url = joined_url(self.endpoint.base_url, writer.path())
            except ValueError:
                raise ModelError(f"The base URL of {self.endpoint.name} is not valid.") from None
            headers = self.endpoint.request_headers(writer.headers, secret)
            await self._http.post(
                url, headers, body, lambda: writer.reader(reply), self.endpoint.sign
            )
            more = writer.continues()


def _copy(message: Message, reply: Reply) -> None:
    reply.reasoning(message.reasoning)
    reply.text(message.text)
    for call in message.tool_calls:
        reply.call(call.id, call.id, call.name)
        reply.arguments(call.id, call.arguments)


def _remedy(
    writer: Writer, failure: Failure, omissions: Iterator[list[Feature]]
) -> tuple[Feature | None, list[Feature] | None]:
    """A feature to do without, or else the attachments to. What the error names comes first."""
    if failure.names_media and (fewer := next(omissions, None)):
        return None, fewer
    if feature := writer.blamed_for(failure):
        return feature, None
    if not failure.unexplained:
        return None, None
    return (None, fewer) if (fewer := next(omissions, None)) else (writer.suspect(), None)


def _omissions(writer: Writer) -> Iterator[list[Feature]]:
    """Errors do not say which attachment is meant: try each likely one alone, then ever more."""
    suspects = sorted(writer.attachments, key=writer.attachments.__getitem__)
    yield from ([each] for each in suspects[:TRIED_ALONE])
    count = 1
    while count < len(suspects):
        count += max(1, count // 2)
        yield suspects[:count]


@functools.lru_cache(maxsize=1024)
def joined_url(base_url: str, path: str) -> URL:
    base, (path, _, query) = URL(base_url), path.partition("?")
    if not base.host or base.scheme not in ("http", "https"):
        raise ValueError("not a web address")
    joined = base.with_path(base.path.rstrip("/") + path, keep_query=True)
    return joined.extend_query(query) if query else joined
