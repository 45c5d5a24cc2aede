"""A new table, or a new column that names a person, fails here until an erasure covers it."""

import re

from perdure.app import FEATURES
from perdure.features.personal_data.engine import REMOVED_IN_STEPS
from perdure.store.schema import all_tables

NAMES_A_PERSON = re.compile(
    r"(\w+_)?(owner|user|person|author|actor|requester|checker|creator|approver|by)(_id)?"
)
NOT_PEOPLE = {"interrupts.resumed_by"}  # A run.
# Any other table must name a person, or be deleted with the rows of one that does.
IMPERSONAL = {
    "compatibility": "",
    "file_versions": "The project's files.",
    "head_starts": "",
    "knowledge_shelves": "An index of files, which follows them and goes with their agent.",
    "last_commits": "",
    "replica_agents": "",
    "replicas": "",
    "run_events": "It has no foreign key, and is deleted with its run all the same.",
    "signals": "Another system sends them to the tenant, and they expire.",
}
HELD = [feature.personal for feature in FEATURES]
DELETED = [column for each in HELD for column in each.deleted]
COVERED = [*REMOVED_IN_STEPS, *DELETED, *(column for each in HELD for column in each.renamed)]


def test_every_column_that_names_a_person_is_erased():
    columns = (column for table in all_tables().sorted_tables for column in table.c)
    naming = {str(column) for column in columns if NAMES_A_PERSON.fullmatch(column.name)}
    assert naming - NOT_PEOPLE == set(map(str, COVERED)), "Add it to its feature's `personal`."


def test_every_table_is_covered_or_is_known_to_hold_nothing_of_a_person():
    covered = {column.table.name for column in COVERED} | IMPERSONAL.keys()
    for table in all_tables().sorted_tables:  # Wholes come before their parts.
        wholes = {link.column.table.name for link in table.foreign_keys if link.ondelete}
        assert table.name in covered or wholes & covered, f"Is {table.name} about people?"
        covered.add(table.name)


def test_whatever_is_erased_can_be_exported():
    exported = {section.whose.table.name for each in HELD for section in each.exported}
    assert {column.table.name for column in COVERED} - exported == {"messages", "erasures"}
