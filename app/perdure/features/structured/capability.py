"""An answer that must fit a schema. It is held back until it does, and sent back if it does not."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace

from perdure.core.errors import ConfigError, RunFailed
from perdure.core.messages import Message
from perdure.core.model import ModelRequest
from perdure.core.slots import Slot
from perdure.core.values import dumps
from perdure.features.structured.shape import Reading, Shape, invalid_output
from perdure.run.capability import Capability, Outcome
from perdure.run.inheritance import is_out_of_steps
from perdure.run.run import Run

RETRIES = Slot[int]("output_retries", lasts="turn")
REFUSED = Slot[str]("refused", lasts="turn")  # The id of the message.
INSTRUCTION = "Your final answer must be only JSON, with no other text, that fits this schema:\n"


async def structured_output(run: Run) -> Capability | None:
    if (shape := Shape.of(run)) is None:
        return None
    if not shape.prompted and not run.model.info.structured_output:
        raise ConfigError(
            f"The model {run.model.info.name} has no field for an output schema. "
            "Choose another model, or set output-mode: prompted.",
            code="output_schema_unsupported",
        )
    return StructuredOutput(run, shape)


class StructuredOutput(Capability):
    holds_text = True

    def __init__(self, run: Run, shape: Shape) -> None:
        self._run, self._shape = run, shape
        self._readings: dict[str, Reading] = {}

    async def _read(self, text: str) -> Reading:
        if text not in self._readings:
            self._readings[text] = await self._shape.read(text)
        return self._readings[text]

    async def _fits(self, text: str) -> bool:
        return not (await self._read(text)).errors

    def sections(self) -> Iterable[str]:
        return [INSTRUCTION + dumps(self._shape.schema)] if self._shape.prompted else ()

    async def step(
        self, request: ModelRequest, proceed: Callable[[ModelRequest], Awaitable[Message]]
    ) -> Message:
        if not self._shape.prompted:
            request = replace(request, output_schema=self._shape.schema, fits=self._fits)
        message = await proceed(request)
        if not message.tool_calls and not await self._fits(message.text):
            if self._run.record.last_step.get("stop") != "refusal":
                return replace(message, hidden=True)
            REFUSED.set(self._run, message.id)
        return message

    async def review(self, answer: Message) -> bool:
        run = self._run
        if not (errors := (await self._read(answer.text)).errors):
            return True
        if REFUSED.get(run) == answer.id:
            said = f": {answer.text}" if answer.text else "."
            raise RunFailed(f"The model refused to answer{said}", code="model_refused")
        retries = RETRIES.get(run) or 0
        is_given = "output_retries" in run.agent.model_fields_set
        allowed = run.agent.output_retries if is_given else run.settings.output_retries
        if retries >= allowed or is_out_of_steps(run):
            raise invalid_output(errors)
        RETRIES.set(run, retries + 1)
        again = f"Your answer does not fit the schema: {errors}\nAnswer again, with only the JSON."
        run.record.add_message(Message("user", again, hidden=True))
        run.record.save()
        return False

    async def drive(self, proceed: Callable[[], Awaitable[Outcome]]) -> Outcome:
        outcome, run = await proceed(), self._run
        if outcome.status != "completed" or outcome.pending_calls:
            return outcome
        reason = run.record.metadata.get("stopReason")
        if reason == "max_steps":
            reading = await self._last_text()
            if reading.errors:
                run.record.metadata["outputSchemaError"] = invalid_output(reading.errors).message
        elif (last := run.record.history[-1]).role != "assistant" or last.tool_calls:
            raise invalid_output(f"the run stopped at {reason} before it had one")
        elif (reading := await self._read(last.text)).errors:
            raise invalid_output(reading.errors)
        return replace(outcome, result=reading.value)

    async def _last_text(self) -> Reading:
        run = self._run
        own = [m for m in run.record.history if m.role == "assistant"][
            -run.record.checkpoint.step :
        ]
        last = next((message for message in reversed(own) if message.text), None)
        return await self._read(last.text) if last else Reading(errors="the model wrote no text")
