"""What a model is told of the memory tools. A run's capability gives them their functions."""

from typing import get_args

from perdure.core.tools import Tool
from perdure.features.memories.store import Kind
from perdure.toolkit.parameters import TEXT, fields

REMEMBER = Tool(
    "remember",
    "Keep something for later conversations with this person.",
    fields(
        kind={
            "type": "string",
            "enum": list(get_args(Kind)),
            "description": "A correction is a lesson.",
        },
        text=TEXT | {"description": "One or two sentences that make sense alone. Never a secret."},
    ),
    effect="idempotent",
    source="feature",
    personal=True,
    for_helpers=False,
)
RECALL = Tool(
    "recall",
    "Search your memories by their words.",
    fields(query=TEXT),
    effect="read",
    source="feature",
    personal=True,
    for_helpers=False,
)
FORGET = Tool(
    "forget",
    "Delete a memory that is wrong or no longer wanted.",
    fields(id=TEXT),
    effect="idempotent",
    source="feature",
    personal=True,
    for_helpers=False,
)
