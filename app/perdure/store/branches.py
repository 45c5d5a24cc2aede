"""The points at which a thread's branches part, as edits and regenerations leave them."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import zip_longest

import sqlalchemy as sa

from perdure.store.rows import ThreadRow
from perdure.store.tables import messages


@dataclass(frozen=True, slots=True)
class Parting:
    onward: list[int]  # The `seq`s with which the branch goes on. Empty if it ends here.
    position: int  # Of that way, among `heads`.
    heads: list[int]  # Where each way on from here ends, oldest first.


def partings(db: sa.Connection, thread: ThreadRow, head: int) -> list[Parting]:
    """Those on the way to `head`. A way ends at the thread's own head, or else at its newest."""
    c, of_thread = messages.c, messages.c.thread_key == thread.key
    jumps = db.execute(sa.select(c.seq, c.parent).where(of_thread, c.parent != c.seq - 1)).all()
    if not jumps and thread.head == thread.size:
        return []
    parents = {seq: seq - 1 for seq in range(1, thread.size + 1)}
    parents |= {seq: parent for seq, parent in jumps if seq in parents}
    children = defaultdict[int, list[int]](list)
    for seq, parent in parents.items():
        children[parent].append(seq)
    ends: dict[int, int] = {}
    for seq in reversed(parents):  # A parent always comes before its children.
        below = [seq, *(ends[child] for child in children[seq])]
        ends[seq] = thread.head if thread.head in below else max(below)

    path = [head] if head in parents else []
    while path and path[-1]:
        path.append(parents[path[-1]])
    path.reverse()
    found = []
    for depth, (at, following) in enumerate(zip_longest(path, path[1:]), 1):
        ways: dict[int | None, int] = {child: ends[child] for child in children[at]}
        if at == thread.head:  # A regeneration may end before its first word.
            ways[None] = at
        if len(ways) > 1 and following in ways:
            found.append(Parting(path[depth:], [*ways].index(following), [*ways.values()]))
    return found
