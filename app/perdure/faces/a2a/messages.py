"""What a caller's message says, or which questions it answers."""

from collections.abc import Sequence

from perdure.core.errors import InvalidRequest
from perdure.core.messages import Message, text_of
from perdure.core.values import Json, dumps
from perdure.web.attachments import file_part

VERDICTS = {"yes": True, "approve": True, "no": False, "deny": False}
HOW_TO_ANSWER = (
    'Answer with this task\'s id, and a data part: {"approved": true or false} for an approval, or '
    '{"answer": …} for a question. With several, send a part for each, with its "interruptId".'
)


def said_in(message: Json) -> Message:
    parts = [_part(index, part) for index, part in enumerate(message.get("parts", ()))]
    content = text_of(parts) if all(part["type"] == "text" for part in parts) else parts
    if not content:
        raise InvalidRequest("message.parts: must not be empty.")
    return Message("user", content)


def _part(index: int, part: Json) -> Json:
    if "text" in part or "data" in part:
        return {"type": "text", "text": part["text"] if "text" in part else dumps(part["data"])}
    if not (url := f"data:;base64,{part['raw']}" if "raw" in part else part.get("url")):
        raise InvalidRequest(f"message.parts.{index}: must have text, data, raw or url.")
    return file_part(url, part.get("mediaType"), part.get("filename"))


def answers_in(message: Json, questions: Sequence[Json], was_seen: bool) -> list[Json]:
    """`was_seen` is false once anyone has answered for the caller, who may mean that question."""
    parts = message.get("parts", ())
    given = [dict(part["data"]) for part in parts if isinstance(part.get("data"), dict)]
    if len(questions) == 1 and not given:
        given = _typed(questions[0], "\n".join(part["text"] for part in parts if "text" in part))
    if len(questions) == len(given) == 1 and "interruptId" not in given[0]:
        if not was_seen:
            reason = 'A question of this task was answered elsewhere, so give the "interruptId".'
            raise InvalidRequest(reason, code="invalid_resume")
        given[0]["interruptId"] = questions[0]["id"]
    if not given or not all(isinstance(each.get("interruptId"), str) for each in given):
        raise InvalidRequest(HOW_TO_ANSWER, code="invalid_resume")
    return [
        {"interruptId": each.pop("interruptId"), "status": "resolved", "payload": each}
        for each in given
    ]


def _typed(question: Json, text: str) -> list[Json]:
    """Nothing is guessed: only these words, alone, decide an approval."""
    if question["reason"] != "tool_call":
        return [{"answer": text}] if text else []
    verdict = VERDICTS.get(text.strip().rstrip(".!").lower())
    return [] if verdict is None else [{"approved": verdict}]
