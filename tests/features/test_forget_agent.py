"""Whatever a feature keeps by an agent's id goes when that agent is deleted."""

import sqlalchemy as sa

from perdure.app import FEATURES
from perdure.core.settings import Settings
from perdure.store import by_agent
from perdure.store.schema import all_tables
from perdure.web.feature import Features

OWNERS = [("acme", "gone"), ("acme", "kept"), ("other", "gone")]


def add_row(db, table, tenant, agent, number):
    """With any value in each column that needs one, and with the rows of which it is a part."""
    values = {}
    for column in table.c:
        if column.name in ("tenant", "agent"):
            values[column.name] = tenant if column.name == "tenant" else agent
        elif column.nullable:
            continue
        elif links := list(column.foreign_keys):
            whole = add_row(db, links[0].column.table, tenant, agent, number)
            values[column.name] = whole[links[0].column.name]
        else:
            kind = getattr(column.type, "impl_instance", column.type).python_type
            values[column.name] = kind(number)
    db.execute(table.insert().prefix_with("OR IGNORE").values(values))
    return values


def test_every_table_that_goes_by_an_agent_is_cleared_of_that_agent_alone():
    schema = all_tables()
    by_id = {table.name for table in schema.tables.values() if "agent" in table.c}
    no_tenants = {"replica_agents", "file_versions"} & by_id  # These describe the project's files.
    assert by_id - {table.name for table in by_agent.tables()} == no_tenants
    assert {"secret_agents", "context_files"} <= {table.name for table in by_agent.belongings()}

    with sa.create_engine("sqlite://", poolclass=sa.NullPool).begin() as db:
        schema.create_all(db)
        for table in by_agent.belongings():
            for number, (tenant, agent) in enumerate(OWNERS, 1):
                add_row(db, table, tenant, agent, number)

        off = [feature.name for feature in FEATURES if not feature.always_on]
        Features(FEATURES, Settings(disabled_features=off)).forget_agent(db, "acme", "gone")

        for table in by_agent.belongings():
            left = [owner for owner in OWNERS if by_agent.any_in(db, [table], *owner)]
            assert left == OWNERS[1:], f"No feature's forget_agent clears {table.name}."
