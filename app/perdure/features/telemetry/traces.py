"""OpenTelemetry spans, under the GenAI conventions."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from opentelemetry import trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from perdure.core.errors import PerdureError
from perdure.core.messages import Message, text_of
from perdure.core.model import ModelRequest
from perdure.core.tools import ToolResult
from perdure.core.usage import Usage
from perdure.core.values import Json, dumps
from perdure.features.telemetry.tracing import Tracing
from perdure.run.capability import Capability, Outcome
from perdure.run.context import Call
from perdure.run.run import Run

_PARENTS = TraceContextTextMapPropagator()
PROVIDERS = {
    "openai-chat": "openai",
    "openai-responses": "openai",
    "azure": "azure.ai.openai",
    "bedrock": "aws.bedrock",
    "google": "gcp.gemini",
    "google-vertex": "gcp.vertex_ai",
    "anthropic-vertex": "gcp.vertex_ai",
}
TOKENS = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cache_read.input_tokens": "cached_input_tokens",
    "cache_creation.input_tokens": "cache_write_input_tokens",
    "reasoning.output_tokens": "reasoning_tokens",
}


class Traced(Capability):
    def __init__(self, run: Run, tracing: Tracing) -> None:
        self._run, self._tracer, self._with_content = run, tracing.tracer, tracing.with_content

    @contextmanager
    def _span(self, operation: str, subject: str, attributes: Json) -> Iterator[trace.Span]:
        run = self._run
        provider = run.model.info.name.partition("/")[0]
        common = {
            "gen_ai.operation.name": operation,
            "gen_ai.provider.name": PROVIDERS.get(provider, provider),
            "gen_ai.conversation.id": run.thread_id,
            "perdure.run.id": run.id,
        }
        with self._tracer.start_as_current_span(
            f"{operation} {subject}",
            context=_PARENTS.extract(run.options) if operation == "invoke_agent" else None,
            kind=trace.SpanKind.CLIENT if operation == "chat" else trace.SpanKind.INTERNAL,
            attributes=common | attributes,
            record_exception=False,  # Its message may quote content.
            set_status_on_exception=False,
        ) as span:
            try:
                yield span
            except Exception as error:
                _fail(span, error.code if isinstance(error, PerdureError) else type(error).__name__)
                raise

    async def drive(self, proceed: Callable[[], Awaitable[Outcome]]) -> Outcome:
        agent = self._run.agent
        about = {
            "gen_ai.agent.id": agent.id,
            "gen_ai.agent.name": agent.name or agent.id,
            "gen_ai.agent.version": agent.version,
        }
        with self._span("invoke_agent", agent.name or agent.id, about) as span:
            outcome = await proceed()
            span.set_attributes(
                {"perdure.run.status": outcome.status, **_tokens(self._run.record.usage, Usage())}
            )
            if outcome.error:
                _fail(span, outcome.error["code"])
            return outcome

    async def step(
        self, request: ModelRequest, proceed: Callable[[ModelRequest], Awaitable[Message]]
    ) -> Message:
        model, before = self._run.model.info.name.partition("/")[2], self._run.record.usage
        with self._span("chat", model, {"gen_ai.request.model": model}) as span:
            try:
                message = await proceed(request)
            finally:  # A broken answer is paid for too.
                span.set_attributes(_tokens(self._run.record.usage, before))
            if step := self._run.record.last_step:
                provider, _, answered = step["model"].partition("/")
                span.set_attribute("gen_ai.provider.name", PROVIDERS.get(provider, provider))
                span.set_attribute("gen_ai.response.model", step.get("responseModel", answered))
            if self._with_content:
                reason = "tool_call" if message.tool_calls else "stop"
                instructions = [p.text for p in request.system] + [c.block for c in request.context]
                content = {
                    "gen_ai.system_instructions": [
                        {"type": "text", "content": text} for text in instructions if text
                    ],
                    "gen_ai.input.messages": [_conventional(m) for m in request.messages],
                    "gen_ai.output.messages": [_conventional(message) | {"finish_reason": reason}],
                }
                span.set_attributes({name: dumps(value) for name, value in content.items()})
            return message

    async def call(
        self, call: Call, proceed: Callable[[Call], Awaitable[ToolResult]]
    ) -> ToolResult:
        about = {
            "gen_ai.tool.name": call.tool.name,
            "gen_ai.tool.call.id": call.id,
            "gen_ai.tool.type": "function",
        }
        with self._span("execute_tool", call.tool.name, about) as span:
            result = await proceed(call)
            if result.failed:
                _fail(span, "tool_error")
            if self._with_content:
                span.set_attribute("gen_ai.tool.call.arguments", dumps(call.raw_arguments))
                span.set_attribute("gen_ai.tool.call.result", text_of(result.content))
            return result


def _fail(span: trace.Span, kind: str) -> None:
    span.set_attribute("error.type", kind)
    span.set_status(trace.StatusCode.ERROR)


def _tokens(after: Usage, before: Usage) -> Json:
    return {
        f"gen_ai.usage.{name}": getattr(after, field) - getattr(before, field)
        for name, field in TOKENS.items()
    }


def _conventional(message: Message) -> Json:
    if message.role == "tool":
        parts = [
            {"type": "tool_call_response", "id": message.tool_call_id, "response": message.text}
        ]
    else:
        parts = [{"type": "text", "content": message.text}] if message.text else []
    for call in message.tool_calls:
        parts.append(
            {"type": "tool_call", "id": call.id, "name": call.name, "arguments": call.arguments}
        )
    return {"role": message.role, "parts": parts}
