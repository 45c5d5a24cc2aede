"""After a takeover, counting the model calls that the last checkpoint does not know of."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from perdure.core.events import Event, is_delta
from perdure.core.values import estimate_tokens
from perdure.run.record import Record
from perdure.store.ledger import CARRIED, ModelCall


def reread(record: Record, earlier: Sequence[Event], calls: Sequence[ModelCall]) -> None:
    """Open what these events left open, with each call counted in the step that made it."""
    after = defaultdict[int, list[ModelCall]](list)
    for call in calls:
        if call.id != CARRIED:
            after[min(call.after_event or 0, len(earlier))].append(call)
    for seq, event in enumerate(earlier, 1):
        record.open_items.see(event)
        for call in after[seq]:
            if call.status in ("running", "lost") and call.id not in record.checkpoint.billed:
                call = _as_lost(call, earlier[seq:])
                record.log.enter(call)
            record.add_call(call)


def _as_lost(call: ModelCall, later: Sequence[Event]) -> ModelCall:
    own = (event for event in later if "subagentRunId" not in event)
    streamed = "".join(event["delta"] for event in own if is_delta(event))
    tokens = estimate_tokens(streamed) if streamed and call.purpose == "step" else 0
    cost = call.cost_usd
    if cost is not None:
        cost += (tokens - call.output_tokens) * (call.output_price or 0)
    return replace(call, status="lost", output_tokens=tokens, cost_usd=cost)
