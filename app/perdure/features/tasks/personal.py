"""A person's tasks go with them. Those that they were to check are left to the admins."""

import sqlalchemy as sa

from perdure.features.tasks import store
from perdure.features.tasks.store import TaskRow, tasks
from perdure.store import fetch
from perdure.store.personal import ERASED, Erasing, PersonalData, Section, names

_c = tasks.c


def let_others_go_on(erasing: Erasing) -> None:
    """What waits for one of their tasks starts without it, as when that is skipped."""
    db = erasing.db
    unfinished = tasks.select().where(
        names(_c.owner, erasing.person), _c.status.not_in(store.FINISHED)
    )
    for key in list(db.scalars(unfinished.with_only_columns(_c.key).order_by(_c.key))):
        if task := fetch.first(db, TaskRow, unfinished.where(_c.key == key).with_for_update()):
            store.move(db, task, "skip", status="skipped")
    sent_back = names(_c.checker, erasing.person) & _c.note.startswith(store.SENT_BACK)
    reason = sa.case((_c.status == "stuck", _c.reason), (_c.reason.is_not(None), ERASED))
    db.execute(tasks.update().where(sent_back).values(note=store.SENT_BACK + ERASED, reason=reason))


PERSONAL = PersonalData(
    deleted=[_c.owner],
    renamed=[_c.checker],
    exported=[
        Section(
            "tasks",
            _c.owner,
            "id agent title details after checker deadline status thread_id note result reason "
            "created_at updated_at",
        ),
        Section("tasksToCheck", _c.checker, "id title status note"),
    ],
    forget=let_others_go_on,
)
