"""A person's memories go with them, shared or not, and so do the instructions made from them."""

import re

from perdure.core.errors import Conflict
from perdure.features.memories.instructions import InstructionsOpener
from perdure.features.memories.store import MemoryRow, memories
from perdure.store import fetch, messages
from perdure.store.personal import Erasing, PersonalData, Section, names
from perdure.store.tables import threads

WORDS_COMPARED = 12
_c = memories.c


def take_back_from_others(erasing: Erasing, opener: InstructionsOpener) -> None:
    given = memories.select().where(names(_c.owner, erasing.person), _c.shared | _c.promoted)
    for memory in fetch.every(erasing.db, MemoryRow, given.order_by(_c.agent, _c.key)):
        # By its first words alone, since a prompt escapes what stands between them.
        words = "%".join(re.findall(r"[^\W_]+", memory.text)[:WORDS_COMPARED])
        with_agent = (threads.c.tenant == erasing.person.tenant) & (threads.c.agent == memory.agent)
        messages.blank_prompts(erasing.db, with_agent, like=f"%{words}%")
        try:
            opener.open(erasing.db, erasing.by, memory.agent, lock=True).withdraw(memory)
        except Conflict as error:
            message = f"A lesson of theirs is in the agent {memory.agent!r}. {error.message}"
            raise Conflict(message, code="erasure_unfinished") from None


PERSONAL = PersonalData(
    deleted=[_c.owner],
    exported=[
        Section(
            "memories", _c.owner, "id agent kind text shared promoted source created_at updated_at"
        )
    ],
    forget=take_back_from_others,
)
