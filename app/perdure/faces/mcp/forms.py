"""A run's question as an elicitation, and the reply as an answer."""

from perdure.core.schemas import schema_errors
from perdure.core.values import Json
from perdure.web.turns import question_in_words

# It has a field that must be set, since some clients accept an empty form without showing it.
APPROVAL: Json = {
    "type": "object",
    "properties": {
        "approved": {"type": "boolean", "title": "Approve"},
        "reason": {"type": "string", "title": "Reason"},
    },
    "required": ["approved"],
}


def shows_forms(capabilities: object) -> bool:
    offer = capabilities.get("elicitation") if isinstance(capabilities, dict) else None
    return isinstance(offer, dict) and ("form" in offer or "url" not in offer)


def elicitation(question: Json) -> Json:
    if question["reason"] == "tool_call":
        form = APPROVAL
    else:
        form = _passed_on_form(question) or question["responseSchema"]
    params = {"mode": "form", "message": question_in_words(question), "requestedSchema": form}
    return {"method": "elicitation/create", "params": params}


def answer_to(question: Json, reply: Json) -> Json:
    """Any reply that is neither a fitting answer nor a refusal dismisses the question."""
    action, given = reply.get("action"), reply.get("content")
    payload: object = None
    if action == "decline" and question["reason"] == "tool_call":
        payload = {"approved": False}
    elif action == "accept":
        payload = {"answer": given or {}} if _passed_on_form(question) else given
    if payload is None or schema_errors(payload, question["responseSchema"]):
        return {"interruptId": question["id"], "status": "cancelled"}
    return {"interruptId": question["id"], "status": "resolved", "payload": payload}


def _passed_on_form(question: Json) -> Json | None:
    """That of another MCP server, which the agent called. A form cannot hold a form."""
    answer: Json = question["responseSchema"]["properties"].get("answer", {})
    return answer if answer.get("type") == "object" else None
