"""People's secrets, sealed, and the agents to which they are assigned."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from perdure.core.errors import Conflict, NotFound
from perdure.core.identity import User
from perdure.core.values import Json, now_ms
from perdure.features.vault import sealed_values
from perdure.features.vault.sealed_values import Sealed
from perdure.store import audit, fetch
from perdure.store.paging import Page, Paging
from perdure.store.tables import (
    JsonText,
    Millis,
    advisory_lock,
    insert,
    key,
    metadata,
    part_of,
    required,
)

MAX_SECRETS = 200  # Of one person.
MAX_URLS = 100  # Of one assignment.

secrets = sa.Table(
    "secrets",
    metadata,
    key(),
    required("tenant"),
    required("owner"),
    required("name"),
    required("admin", sa.Boolean),  # Whether the owner was one when they last put it.
    required("key_id", sa.Text),
    required("sealed", sa.Text),
    required("updated_at", Millis),
    sa.Index("secrets_by_name", "tenant", "owner", "name", unique=True),
    sqlite_autoincrement=True,
)

secret_agents = sa.Table(
    "secret_agents",
    metadata,
    part_of("secrets", "secret_key", primary_key=True),
    required("agent", primary_key=True),
    required("lent", sa.Boolean),
    required("urls", JsonText),  # Where the owner lets this agent's definition send it.
    sa.Index("secret_agents_by_agent", "agent"),
)
SEALED_TABLES = (secrets, sealed_values.sealed_values)
_secret, _use = secrets.c, secret_agents.c
_ASSIGNED = sa.select(secrets, secret_agents).join_from(secrets, secret_agents)


@dataclass(frozen=True, slots=True)
class SecretRow(Sealed):
    admin: bool
    updated_at: int


@dataclass(frozen=True, slots=True)
class AssignmentRow:
    secret_key: int
    agent: str
    lent: bool
    urls: list[str]


@dataclass(frozen=True, slots=True)
class AssignedSecret(SecretRow):
    """A secret, as one agent has it."""

    agent: str
    lent: bool
    urls: list[str]


@dataclass(frozen=True, slots=True)
class Outline:
    """All of a secret but its value."""

    name: str
    updated_at: int
    assignments: list[AssignmentRow]  # By agent.


@dataclass(frozen=True, slots=True)
class Assignment:
    lent: bool
    urls: list[str]  # Taken only if the assignment is new, or `urls_given`.
    urls_given: bool


@dataclass(frozen=True, slots=True)
class Change:
    """To one assignment."""

    lent: bool | None
    add_urls: Collection[str]
    remove_urls: Collection[str]


def _of(user: User) -> sa.ColumnElement[bool]:
    return (_secret.tenant == user.tenant) & (_secret.owner == user.id)


def _missing(name: str) -> NotFound:
    return NotFound(f"You have no secret named {name!r}.", code="secret_not_found")


def put(
    db: sa.Connection,
    user: User,
    name: str,
    value: tuple[str, str] | None,
    agents: Mapping[str, Assignment] | None,
    replace: bool = True,
) -> Outline:
    """`value` is a key's id and a ciphertext. What is None stays as it was."""
    if not replace:
        _require_new(db, user, name)
    if value is None:
        row = _touch(db, user, name)
    else:
        others = sa.select(sa.func.count()).where(_of(user), _secret.name != name)
        if (db.scalar(others) or 0) >= MAX_SECRETS:
            raise Conflict(f"You have {MAX_SECRETS} secrets. Delete one.", code="too_many_secrets")
        values = _stamp(user) | {"key_id": value[0], "sealed": value[1]}
        place = {"tenant": user.tenant, "owner": user.id, "name": name}
        new = insert(db, secrets).values(place | values)
        upsert = new.on_conflict_do_update(index_elements=list(place), set_=values)
        row = fetch.one(db, SecretRow, upsert.returning(secrets))
    if agents is not None:
        _assign(db, row.key, agents)
    return _record(db, user, row)


def _require_new(db: sa.Connection, user: User, name: str) -> None:
    advisory_lock(db, f"secrets/{user.tenant}/{user.id}")
    if db.scalar(sa.select(_secret.key).where(_of(user), _secret.name == name)):
        raise Conflict(f"You already have a secret named {name!r}.", code="secret_exists")


def give_to(db: sa.Connection, user: User, name: str, agent: str, urls: list[str]) -> Outline:
    row = _touch(db, user, name)
    new = insert(db, secret_agents).values(secret_key=row.key, agent=agent, lent=False, urls=urls)
    db.execute(new.on_conflict_do_nothing())
    return _record(db, user, row)


def take_from(db: sa.Connection, user: User, name: str, agent: str) -> None:
    row = _touch(db, user, name)
    db.execute(secret_agents.delete().where(_use.secret_key == row.key, _use.agent == agent))
    _record(db, user, row)


def change(db: sa.Connection, user: User, name: str, agent: str, wanted: Change) -> Outline:
    row = _touch(db, user, name)
    its = (_use.secret_key == row.key) & (_use.agent == agent)
    if (use := fetch.first(db, AssignmentRow, secret_agents.select().where(its))) is None:
        raise NotFound(f"{name!r} is not assigned to {agent!r}.", code="secret_not_assigned")
    urls = sorted({*use.urls, *wanted.add_urls} - {*wanted.remove_urls})
    if len(urls) > MAX_URLS:
        raise Conflict(f"addUrls: an assignment may have {MAX_URLS} addresses. Remove some.")
    lent = use.lent if wanted.lent is None else wanted.lent
    db.execute(secret_agents.update().where(its).values(lent=lent, urls=urls))
    return _record(db, user, row)


def _stamp(user: User) -> Json:
    return {"admin": user.admin, "updated_at": now_ms()}


def _touch(db: sa.Connection, user: User, name: str) -> SecretRow:
    """Its lock makes changes to a secret's assignments take turns."""
    update = secrets.update().where(_of(user), _secret.name == name).values(_stamp(user))
    if (row := fetch.first(db, SecretRow, update.returning(secrets))) is None:
        raise _missing(name)
    return row


def _record(db: sa.Connection, user: User, row: SecretRow) -> Outline:
    (outline,) = _outlines(db, [row])
    agents = [each.agent for each in outline.assignments]
    lend = [each.agent for each in outline.assignments if each.lent]
    audit.record(db, user, "secret.put", row.name, agents=agents, lend=lend)
    return outline


def _assign(db: sa.Connection, secret_key: int, agents: Mapping[str, Assignment]) -> None:
    db.execute(secret_agents.delete().where(_use.secret_key == secret_key, ~_use.agent.in_(agents)))
    for agent, wanted in agents.items():
        place: Json = {"secret_key": secret_key, "agent": agent}
        new = insert(db, secret_agents).values(**place, lent=wanted.lent, urls=wanted.urls)
        changes: Json = {"lent": wanted.lent} | ({"urls": wanted.urls} if wanted.urls_given else {})
        db.execute(new.on_conflict_do_update(index_elements=list(place), set_=changes))


def loans(db: sa.Connection, user: User, name: str) -> dict[str, bool]:
    """For each agent that has this secret, whether it is lent."""
    rows = fetch.every(db, AssignmentRow, _ASSIGNED.where(_of(user), _secret.name == name))
    return {row.agent: row.lent for row in rows}


def get(db: sa.Connection, user: User, name: str) -> Outline:
    row = fetch.first(db, SecretRow, secrets.select().where(_of(user), _secret.name == name))
    if row is None:
        raise _missing(name)
    return _outlines(db, [row])[0]


def listing(db: sa.Connection, user: User, paging: Paging) -> Page[Outline]:
    page = paging.fetch(db, SecretRow, secrets.select().where(_of(user)), _secret.key)
    return Page(_outlines(db, page.rows), page.next_cursor)


def _outlines(db: sa.Connection, rows: Sequence[SecretRow]) -> list[Outline]:
    assignments = defaultdict[int, list[AssignmentRow]](list)
    query = secret_agents.select().where(_use.secret_key.in_([row.key for row in rows]))
    for each in fetch.every(db, AssignmentRow, query.order_by(_use.agent)):
        assignments[each.secret_key].append(each)
    return [Outline(row.name, row.updated_at, assignments[row.key]) for row in rows]


def of_owners(db: sa.Connection, tenant: str, owners: Collection[str]) -> list[SecretRow]:
    query = secrets.select().where(_secret.tenant == tenant, _secret.owner.in_(owners))
    return fetch.every(db, SecretRow, query)


def has_secret_after(
    tenant: sa.ColumnElement[str], owner: sa.ColumnElement[str], time: sa.ColumnElement[int] | int
) -> sa.ColumnElement[bool]:
    """For another table's query: whether that person has saved a secret since then."""
    return sa.exists().where(
        _secret.tenant == tenant, _secret.owner == owner, _secret.updated_at > time
    )


def delete(db: sa.Connection, user: User, name: str) -> None:
    if not db.execute(secrets.delete().where(_of(user), _secret.name == name)).rowcount:
        raise _missing(name)
    audit.record(db, user, "secret.delete", name)


def forget_agent(db: sa.Connection, tenant: str, agent: str) -> None:
    in_tenant = _use.secret_key.in_(sa.select(_secret.key).where(_secret.tenant == tenant))
    db.execute(secret_agents.delete().where(_use.agent == agent, in_tenant))
    sealed_values.forget_agent(db, tenant, agent)


def serving(db: sa.Connection, user: User, agent: str) -> list[AssignedSecret]:
    """This person's own and then those that others have lent, oldest first."""
    own = _secret.owner == user.id
    query = _ASSIGNED.where(_secret.tenant == user.tenant, _use.agent == agent, own | _use.lent)
    return fetch.every(db, AssignedSecret, query.order_by(own.desc(), _secret.key))


def count_by_key(db: sa.Connection) -> dict[str, int]:
    ids = sa.union_all(*(sa.select(table.c.key_id) for table in SEALED_TABLES)).subquery()
    return dict(db.execute(sa.select(ids.c.key_id, sa.func.count()).group_by(ids.c.key_id)).all())


def sealed_with(
    db: sa.Connection, table: sa.Table, key_ids: Collection[str], after: int
) -> list[Sealed]:
    query = table.select().where(table.c.key_id.in_(key_ids), table.c.key > after)
    return fetch.every(db, Sealed, query.order_by(table.c.key).limit(100))


def reseal(
    db: sa.Connection, table: sa.Table, changes: Sequence[tuple[Sealed, tuple[str, str]]]
) -> None:
    """One that has been replaced in the meantime is left alone."""
    for row, (key_id, sealed) in changes:
        unchanged = table.update().where(table.c.key == row.key, table.c.sealed == row.sealed)
        db.execute(unchanged.values(key_id=key_id, sealed=sealed))
