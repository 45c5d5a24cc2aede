"""A person's keys, revocations and suspension, read together in one query."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import sqlalchemy as sa

from perdure.access.admins import admins
from perdure.access.keys import api_keys, revocations
from perdure.access.suspensions import suspensions
from perdure.core.identity import User
from perdure.store import fetch
from perdure.store.tables import among


@dataclass(slots=True)
class Access:
    key_ids: set[str] = field(default_factory=set)
    has_admin_key: bool = False
    lost_key: bool = False
    lost_admin_key: bool = False
    suspended: bool = False
    signs_in_as_admin: bool | None = None  # None for someone who never has.


@dataclass(frozen=True, slots=True)
class _Fact:
    source: str  # The name of its table.
    tenant: str
    owner: str
    admin: bool
    id: str  # Of a key.


def _facts(
    table: sa.Table, admin: sa.ColumnElement[bool], key_id: sa.ColumnElement[str] | sa.Null
) -> sa.Select[*tuple[object, ...]]:
    source = sa.literal_column(f"'{table.name}'", sa.Text).label("source")
    return sa.select(source, table.c.tenant, table.c.owner, admin, key_id)


_FACTS = sa.union_all(
    _facts(api_keys, api_keys.c.admin, api_keys.c.id),
    _facts(revocations, revocations.c.admin, sa.null()),
    _facts(admins, admins.c.admin, sa.null()),
    _facts(suspensions, sa.false(), sa.null()),
).subquery()
_OF_PERSON = _FACTS.select().where(
    _FACTS.c.owner == sa.bindparam("owner"), _FACTS.c.tenant == sa.bindparam("tenant")
)


def of_person(db: sa.Connection, person: User) -> Access:
    return _summed(
        fetch.every(db, _Fact, _OF_PERSON, {"owner": person.id, "tenant": person.tenant})
    )


def of_people(db: sa.Connection, people: Collection[User]) -> dict[User, Access]:
    # By name alone: Postgres plans a long list of pairs slowly, and namesakes do no harm.
    named, facts = among(db, _FACTS.c.owner, {person.id for person in people}), defaultdict(list)
    for fact in fetch.every(db, _Fact, _FACTS.select().where(named)):
        facts[fact.tenant, fact.owner].append(fact)
    return {person: _summed(facts[person.tenant, person.id]) for person in people}


def _summed(facts: Iterable[_Fact]) -> Access:
    access = Access()
    for fact in facts:
        if fact.source == api_keys.name:
            access.key_ids.add(fact.id)
            access.has_admin_key |= fact.admin
        elif fact.source == revocations.name:
            access.lost_key = True
            access.lost_admin_key |= fact.admin
        elif fact.source == admins.name:
            access.signs_in_as_admin = bool(fact.admin)
        else:
            access.suspended = True
    return access
