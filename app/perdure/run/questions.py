"""A question to a person, as it is stored."""

from datetime import datetime

from perdure.core.values import Json, now_ms
from perdure.run.record import Record

NEVER = 2**53


def expiry_of(asked: Json) -> int | None:
    moment = asked.get("expiresAt")
    return round(datetime.fromisoformat(moment).timestamp() * 1000) if moment else None


def question_row(record: Record, asked: Json) -> Json:
    return {
        "id": asked["id"],
        "thread_key": record.thread.key,
        "run_key": record.row.key,
        "tenant": record.row.tenant,
        "turn": record.checkpoint.turn,
        "version": record.version,
        "body": asked,
        "requester": record.row.owner,
        "signature": record.signatures.get(asked["id"]),
        "created_at": now_ms(),
        "expires_at": expiry_of(asked) or NEVER,
    }
