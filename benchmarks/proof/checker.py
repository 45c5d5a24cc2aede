"""The judge of every history. It reads only the public API, the webhooks and the tools' ledger."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from benchmarks.proof import effects
from benchmarks.proof.client import Log
from benchmarks.proof.customer import Customer
from benchmarks.proof.effects import Effect
from benchmarks.proof.work import Json, Work, budget_of

WRITES = ("pay", "lend", "bank", "mail")
KEYED = ("reserve", "note")
APPROVED = ("lend", "bank", "note", "mail")
ACTIONS = ("bank", "note", "mail")
ENDINGS = ("RUN_FINISHED", "RUN_ERROR")
TOKENS = ("inputTokens", "outputTokens")
# A run that is caught in three crashes with no progress between them is failed, and says so.
CRASH_LOOP = "run_crashed"
LONG_AGO = datetime.fromtimestamp(0, UTC)


@dataclass
class Past:
    upgraded_at: datetime = LONG_AGO  # From 0.1.0, which has no webhooks.
    had_stale_replica: bool = False


@dataclass
class History:
    work: Work
    is_served: bool
    accepted: set[str]
    streamed: dict[str, Log]
    effects: list[Effect]
    runs: list[Json]  # Each whole, with its calls. Delegates' are among them.
    logs: dict[str, Log]  # Of those that have ended, read again from the start.
    model_calls: list[Json]
    reports: list[list[Json]]  # Of usage, grouped in different ways.
    budgets: list[Json]
    waits: list[Json]
    tasks: list[Json]
    webhooks: Sequence[Json]
    past: Past

    @property
    def top_runs(self) -> list[Json]:
        return [run for run in self.runs if not run["parentRunId"]]

    @property
    def gave_up(self) -> bool:
        return any((run["error"] or {}).get("code") == CRASH_LOOP for run in self.runs)

    @property
    def counts(self) -> dict[str, int]:
        calls = (call for run in self.runs for call in run["toolCalls"])
        return {
            "customers": 1,
            "runs": len(self.runs),
            "writes": sum(effect.name in WRITES for effect in self.effects),
            "calls told as unknown": sum(call.get("outcome") == "unknown" for call in calls),
            "customers failed after repeated crashes": self.gave_up,
        }


async def history_of(customer: Customer, webhooks: Sequence[Json], past: Past) -> History:
    client, work = customer.client, customer.work
    runs = [await client.get(f"/runs/{run['id']}") for run in await client.items("/runs")]
    logs: dict[str, Log] = {run["id"]: [] for run in runs if run["endedAt"]}
    for run_id, log in logs.items():
        await client.replay(run_id, log)
    calls = [call for run in runs for call in await client.items(f"/runs/{run['id']}/usage")]
    return History(
        work,
        customer.is_served,
        customer.accepted,
        customer.streamed,
        effects.read(customer.ledger, work.tenant),
        runs,
        logs,
        calls,
        [await client.items(f"/usage?groupBy={by}") for by in ("agent", "day,model")],
        await client.items("/budgets") if budget_of(work.tenant) else [],
        await client.items("/waits"),
        await client.items("/tasks") if work.way == "task" else [],
        webhooks,
        past,
    )


def judge(history: History) -> list[tuple[str, str]]:
    """Each promise that was broken, and how."""
    return [
        (check.__name__.replace("_", " "), f"{history.work.tenant} ({history.work.kind}): {how}")
        for check in CHECKS
        for how in check(history)
    ]


def no_run_lost(history: History) -> Iterator[str]:
    for run_id in history.accepted - {run["id"] for run in history.runs}:
        yield f"{run_id} was accepted, and is gone"
    expected = (None, CRASH_LOOP, "budget_exceeded" if history.work.kind == "budget" else None)
    for run in history.runs:
        if not run["endedAt"]:
            yield f"{run['id']} is still {run['status']}"
        elif (run["error"] or {}).get("code") not in expected:
            yield f"{run['id']} failed: {run['error']}"
    if not history.is_served:
        yield "the answer never came"
    for task in history.tasks:
        if task["status"] != "done" and not history.gave_up:
            yield f"the task is {task['status']}"


def no_write_twice(history: History) -> Iterator[str]:
    counts = Counter((effect.name, effect.to) for effect in history.effects)
    for (name, to), count in counts.items():
        keys = {each.key for each in history.effects if (each.name, each.to) == (name, to)}
        if name in WRITES and count > 1:
            yield f"{name} {to} happened {count} times"
        if name in KEYED and len(keys) > 1:
            yield f"{name} {to} had {len(keys)} idempotency keys"


def nothing_unapproved(history: History) -> Iterator[str]:
    approved = set()
    for effect in history.effects:
        if effect.name == "approval":
            approved.add(effect.to)
        elif effect.name in APPROVED and effect.to not in approved:
            yield f"{effect.name} {effect.to} had no approval"


def results_are_true(history: History) -> Iterator[str]:
    """A call is told as done only if it was, and as not done only if it was not."""
    done = {effect.to for effect in history.effects if effect.name != "approval"}
    answered = set()
    for call in (call for run in history.runs for call in run["toolCalls"]):
        to, outcome = call["arguments"].get("to"), call.get("outcome")
        if to is None or call["result"] is None or outcome == "waiting":
            continue
        answered.add(to)
        is_plain = outcome != "unknown" and call["name"] in ("pay", "lend", "refund")
        is_false = call["failed"] == (to in done)
        if is_false and (not call["failed"] or (is_plain and not history.gave_up)):
            yield f"{call['name']} {to} gave {call['result']!r}, against the ledger"
    if history.is_served and not history.gave_up:
        for tool, to in history.work.calls:
            if to not in answered:
                yield f"{tool} {to} has no result"


def no_wait_lost(history: History) -> Iterator[str]:
    for wait in history.waits:
        yield f"{wait['tool']} still waits for {wait['waitsFor']}"
    results = [call["result"] for run in history.runs for call in run["toolCalls"]]
    for tool, to in history.work.calls:
        if tool == "refund" and to not in history.work.denied and not history.gave_up:
            done = {effect.name for effect in history.effects if effect.to == to}
            if not done.issuperset(ACTIONS) or results.count(f"refund {to}: settled") != 1:
                yield f"refund {to} did {sorted(done)}, and the results are {results}"


def one_ending(history: History) -> Iterator[str]:
    for run_id, log in history.logs.items():
        types = [event["type"] for _, event in log]
        edges = [kind for kind in types if kind in ("RUN_STARTED", *ENDINGS)]
        if len(edges) != 2 or types[0] != "RUN_STARTED" or types[-1] not in ENDINGS:
            yield f"{run_id} has {edges}"


def no_gap_in_ids(history: History) -> Iterator[str]:
    for run_id, log in (*history.logs.items(), *history.streamed.items()):
        if [number for number, _ in log] != [*range(1, len(log) + 1)]:
            yield f"{run_id} has {[number for number, _ in log]}"


def replay_is_what_was_streamed(history: History) -> Iterator[str]:
    for run_id, streamed in history.streamed.items():
        stored = history.logs.get(run_id, streamed)
        streamed, stored = (_as_first_release(log, history.past) for log in (streamed, stored))
        pairs = zip(streamed, [*stored, None], strict=False)
        if differing := next(((sent, kept) for sent, kept in pairs if sent != kept), None):
            yield f"{run_id} sent {differing[0]}, and replays {differing[1]}"


def _as_first_release(log: Log, past: Past) -> Log:
    """A snapshot that 0.1.0 sent had no authors, and its replay has."""

    def plain(event: Json) -> Json:
        if "messages" not in event or event["timestamp"] > 1000 * past.upgraded_at.timestamp():
            return event
        return event | {"messages": [each | {"metadata": None} for each in event["messages"]]}

    return [(number, plain(event)) for number, event in log]


def usage_adds_up(history: History) -> Iterator[str]:
    def total(usages: Sequence[Json]) -> list[int]:
        return [sum(usage[name] for usage in usages) for name in TOKENS]

    ledger = total([call["usage"] for call in history.model_calls])
    sums = {"the runs": total([run["usage"] for run in history.top_runs])}
    sums |= {f"report {n}": total(report) for n, report in enumerate(history.reports)}
    for name, figures in sums.items():
        if figures != ledger:
            yield f"{name} has {figures}, and the calls {ledger}"
    calls = [(call["status"], *total([call["usage"]])) for call in history.model_calls]
    # A stale replica corrects its calls' rows later, and a run that is failed after its crashes
    # ends without hearing from its delegates. Then the last event is behind the ledger.
    for run in () if history.past.had_stale_replica or history.gave_up else history.top_runs:
        told = history.logs.get(run["id"], [(0, {})])[-1][1].get("usage")
        if told is not None and total(told) != total([run["usage"]]):
            yield f"{run['id']} told {total(told)}, and has {total([run['usage']])}: {calls}"
    if any(call["status"] == "running" for call in history.model_calls):
        yield "a model call never ended"
    dearest = max((call["usage"]["costUsd"] or 0 for call in history.model_calls), default=0)
    for budget in history.budgets:
        if budget["reservedUsd"] or budget["spentUsd"] - dearest > budget["limitUsd"] + 1e-9:
            yield f"the budget is {budget}, and the dearest call cost {dearest}"


def each_ending_is_told_once(history: History) -> Iterator[str]:
    for run in history.top_runs:
        told = {
            event["id"]: event["type"]
            for event in history.webhooks
            if event["type"].startswith("run.") and event["data"]["runId"] == run["id"]
        }
        true = {f"run.{run['status']}", "run.waiting" if "waiting" in run["metadata"] else ""}
        if (run["endedAt"] or "") > history.past.upgraded_at.isoformat() and (
            len(told) != 1 or not true.issuperset(told.values())
        ):
            yield f"{run['id']} is {run['status']}, and was told as {[*told.values()]}"


CHECKS = (
    no_run_lost,
    no_write_twice,
    nothing_unapproved,
    results_are_true,
    no_wait_lost,
    one_ending,
    no_gap_in_ids,
    replay_is_what_was_streamed,
    usage_adds_up,
    each_ending_is_told_once,
)
