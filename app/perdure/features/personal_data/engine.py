"""What the engine's own tables hold about a person. Each feature says the same of its tables."""

import sqlalchemy as sa

from perdure.access.keys import api_keys, revocations
from perdure.access.sign_ins import sign_ins
from perdure.access.suspensions import suspensions
from perdure.features.personal_data.store import erasures
from perdure.store.audit import audit_log
from perdure.store.earlier_calls import earlier_calls
from perdure.store.personal import PersonalData, Section
from perdure.store.tables import actions, interrupts, ledger, messages, runs, thread_grants, threads
from perdure.store.waits import waits

# These go in steps of the eraser's own, since other rows and files must go with them.
REMOVED_IN_STEPS = [
    threads.c.owner,
    runs.c.owner,
    runs.c.thread_owner,
    suspensions.c.owner,
    erasures.c.owner,
    interrupts.c.requester,
    messages.c.author,
]

_THREAD = [threads.c.id.label("thread_id")]
_run_id = sa.select(runs.c.id).where(runs.c.key == ledger.c.run_key).label("run_id")
_TOKENS = "input_tokens output_tokens reasoning_tokens cached_input_tokens cache_write_input_tokens"

HELD = PersonalData(
    deleted=[api_keys.c.owner, revocations.c.owner, sign_ins.c.owner, thread_grants.c.person],
    renamed=[
        ledger.c.owner,
        audit_log.c.actor,
        interrupts.c.answered_by,
        earlier_calls.c.requester,
        earlier_calls.c.settled_by,
        suspensions.c.suspended_by,
        erasures.c.asked_by,
    ],
    exported=[
        Section("threads", threads.c.owner, "id agent title metadata state created_at updated_at"),
        Section("sharedByThem", threads.c.owner, "person level", _THREAD, parts=thread_grants),
        Section("sharedWithThem", thread_grants.c.person, "level", _THREAD),
        Section(
            "runs",
            runs.c.owner,
            "id agent version status options input created_at ended_at",
            _THREAD,
        ),
        Section(
            "approvalsAsked", interrupts.c.requester, "body status payload created_at", _THREAD
        ),
        Section("approvalsAnswered", interrupts.c.answered_by, "id status payload", _THREAD),
        Section("waits", threads.c.owner, "tool arguments status created_at", _THREAD, parts=waits),
        # Not their results, which are the tool's alone and may hold a secret.
        Section("actions", threads.c.owner, "name status created_at", _THREAD, parts=actions),
        Section("unknownOutcomes", earlier_calls.c.requester, "tool arguments status", _THREAD),
        Section("keys", api_keys.c.owner, "id admin roles created_at"),
        Section("revokedKeys", revocations.c.owner, "admin roles"),
        Section("signIns", sign_ins.c.owner, "admin roles"),
        Section("suspensions", suspensions.c.owner, "suspended_by created_at"),
        Section(
            "usage", ledger.c.owner, f"agent model purpose {_TOKENS} cost_usd created_at", [_run_id]
        ),
        Section("audit", audit_log.c.actor, "action target details created_at"),
    ],
)
