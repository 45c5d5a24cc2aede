"""A person's keys, revocations and suspension, read together in one query."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import sqlalchemy as sa

from perdure.access.keys import api_keys, revocations
from perdure.access.sign_ins import sign_ins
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
    signs_in_as_admin: bool | None = None  # None for someone who never has, nor with a role.
    key_roles: set[str] = field(default_factory=set)
    revoked_roles: set[str] = field(default_factory=set)
    sign_in_roles: set[str] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class _Fact:
    source: str  # The name of its table.
    tenant: str
    owner: str
    admin: bool
    id: str  # Of a key.
    roles: list[str] | None


def _facts(table: sa.Table) -> sa.Select[*tuple[object, ...]]:
    source, c = sa.literal_column(f"'{table.name}'", sa.Text).label("source"), table.c
    optional = c.get("admin", sa.false()), c.get("id", sa.null()), c.get("roles", sa.null())
    return sa.select(source, c.tenant, c.owner, *optional)


_FACTS = sa.union_all(*map(_facts, (api_keys, revocations, sign_ins, suspensions))).subquery()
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
            access.key_roles.update(fact.roles or ())
        elif fact.source == revocations.name:
            access.lost_key = True
            access.lost_admin_key |= fact.admin
            access.revoked_roles.update(fact.roles or ())
        elif fact.source == sign_ins.name:
            access.signs_in_as_admin = bool(fact.admin)
            access.sign_in_roles.update(fact.roles or ())
        else:
            access.suspended = True
    return access
