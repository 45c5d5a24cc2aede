"""Context that changes, kept at its place in the history so that each request extends the last."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from perdure.core.messages import Message
from perdure.core.model import ModelRequest
from perdure.core.server_words import Context, Note, Quotations, Statement, tagged
from perdure.run.facts import Facts
from perdure.run.record import Record, StoredNote

REPLACES = "This replaces the earlier block of the same name."
WITHDRAWN = "The earlier block of the same name no longer applies."
BLOCKED = "blocked"  # A mark among the notes: the provider would not take what came just before.


def earlier(run: Facts, context: Sequence[Context]) -> dict[int | None, list[Note]]:
    """What this person's run may see, by the message that came next. None is for the last."""
    record = run.record
    quotations: dict[str, Quotations] = {
        each.topic: each for each in context if isinstance(each, Quotations)
    }

    def shown(stored: list[StoredNote]) -> Iterator[Note]:
        for person, topic, value in stored:
            if person not in (None, run.user.id):
                continue
            if isinstance(value, str):
                yield Note(topic, value)
            elif (quoted := quotations.get(topic)) and (text := quoted.block_of(value)):
                yield Note(topic, text, tuple(value))

    # A request that is made again from the same place is the provider's to judge again.
    record.open_notes = [note for note in record.open_notes if note[1] != BLOCKED]
    places: dict[int | None, list[StoredNote]] = {None: record.open_notes}
    places.update(record.notes_before.items())
    return {seq: list(shown(stored)) for seq, stored in places.items()}


def quoted_ids(run: Facts, topic: str) -> set[str]:
    """Of the records that this person's earlier runs on the thread were shown."""
    return {
        each
        for stored in (*run.record.notes_before.values(), run.record.open_notes)
        for person, about, value in stored
        if (person, about) == (run.user.id, topic)
        for each in value
    }


def brought_up_to_date(run: Facts, request: ModelRequest) -> ModelRequest:
    """Add what the messages do not tell: what is new, and what was cut off along with its place."""
    if not request.messages:
        return request
    shown = [note for message in request.messages for note in message.notes]
    if not (news := list(_news(shown, request.context))):
        return request
    public = {
        each.topic for each in request.context if isinstance(each, Statement) and not each.personal
    }
    run.record.open_notes += [
        (None if note.topic in public else run.user.id, note.topic, list(note.ids) or note.text)
        for note in news
    ]
    *before, last = request.messages
    return replace(request, messages=[*before, with_notes(last, news)])


def _news(shown: Sequence[Note], context: Sequence[Context]) -> Iterator[Note]:
    latest = {note.topic: note.text for note in shown if not note.ids}
    for each in context:
        if isinstance(each, Quotations):
            known = {quoted for note in shown if note.topic == each.topic for quoted in note.ids}
            if ids := tuple(due for due in each.due if due in each.lines and due not in known):
                yield Note(each.topic, each.block_of(ids), ids)
        elif (before := latest.pop(each.topic, None)) is None:
            yield Note(each.topic, each.block)
        elif before not in (each.block, again := tagged(each.topic, f"{REPLACES}\n{each.text}")):
            yield Note(each.topic, again)
    for topic, text in latest.items():
        if text != (withdrawn := tagged(topic, WITHDRAWN)):
            yield Note(topic, withdrawn)


def with_notes(message: Message, notes: Sequence[Note]) -> Message:
    return replace(message, notes=(*message.notes, *notes))


def mark_blocked(record: Record) -> None:
    """Or every later turn would send the same words, and be blocked for them."""
    record.open_notes += [(None, BLOCKED, "")]
