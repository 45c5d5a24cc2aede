"""A waiting call in a person's words, from its item at `/api/waits`."""

from perdure.core.values import Json, dumps

AWAITED = {
    "sleep": "the end of the pause {name}",
    "signal": "the signal {name}",
    "approval": "approval by {approvers}",
    "question": "an answer",
    "unknown_outcome": "{approvers} to say whether {name} happened",
}


def described(wait: Json) -> str | None:
    """None while it runs, and for a call that waits for its delegate's, which is listed too."""
    awaited = [
        AWAITED[each["kind"]].format(
            name=each["name"], approvers=each.get("approvers") or wait["user"]
        )
        + (f" until {each['until']}" if each["until"] else "")
        for each in wait["waitsFor"]
        if each["kind"] in AWAITED
    ]
    if not awaited:
        return None
    done = [a["name"] for a in wait["actions"] if (a["kind"], a["status"]) == ("once", "done")]
    text = f"{wait['tool']} {dumps(wait['arguments'])} waits for {', and for '.join(awaited)}."
    return f"{text} Done: {', '.join(done)}." if done else text
