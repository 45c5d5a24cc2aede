"""What the model and clients are told of a call that waits, or that stopped part of the way."""

from collections.abc import Sequence

from perdure.core.messages import ToolCall
from perdure.core.values import Json, iso_time
from perdure.store.waits import Awaited

NAMED_ACTIONS = 20
SHOWN_CHARS = 1000
AWAITED = {
    "sleep": "the end of the pause {!r}",
    "signal": "the signal {!r}",
    "approval": "a person's approval of {}",
    "question": "a person's answer to {}",
    "unknown_outcome": "a person to say whether its action {!r} took effect",
    "delegate": "its delegate, whose call to {}",
}


def waits_for(awaits: Sequence[Awaited]) -> str:
    return ", and for ".join(
        AWAITED[each["kind"]].format(each["name"])
        + (f" (until {iso_time(until)})" if (until := each["until"]) else "")
        for each in awaits[:NAMED_ACTIONS]
    )


def still_waiting(awaits: Sequence[Awaited], intent: Json | None) -> str:
    state = f"This call has not finished. It waits for {waits_for(awaits)}."
    advice = "It goes on by itself, and you will be given its result. Do not make it again."
    return " ".join(filter(None, [state, progress(intent), advice]))


def progress(intent: Json | None) -> str:
    """Which of a durable call's actions are done, and which are in doubt."""
    intent, sentences = intent or {}, []
    if done := intent.get("done"):
        earlier = intent.get("done_count", 0) - len(done)
        more = f", and {earlier} earlier ones" if earlier > 0 else ""
        sentences.append(f"These of its actions are done: {', '.join(done)}{more}.")
    if cut := intent.get("cut"):
        sentences.append(f"These may or may not have taken effect: {', '.join(cut)}.")
    return " ".join(sentences)


def in_words(call: ToolCall) -> str:
    cut = "…" if len(call.arguments) > SHOWN_CHARS else ""
    return f"{call.name}({call.arguments[:SHOWN_CHARS]}{cut})"


def as_shown(awaits: Sequence[Awaited]) -> list[Json]:
    return [
        {
            "kind": each["kind"],
            "name": each["name"],
            "until": (at := each["until"]) and iso_time(at),
        }
        | ({"approvalId": each["question"]} if "question" in each else {})
        for each in awaits
    ]
