"""Exports come in one order, whatever the database's language."""

import pytest
from sqlalchemy import update

from cuewave.store.people import Participant
from tests.support.studies import exported

pytest_plugins = ["tests.support.outside"]

SUBJECTS = ["B-2", "B1", "Z", "a", "b_0", "é"]


@pytest.mark.parametrize("table", ["participants", "sessions", "robot-trials", "verdicts"])
def test_subjects_are_in_the_order_of_their_bytes(field, engine, table):
    field.launch((0,))
    for number, subject in enumerate(reversed(SUBJECTS)):
        field.finish(f"P{number}")
        person = update(Participant).filter_by(id=field.person(f"P{number}").id)
        with field.lab.db.writing() as connection:
            connection.execute(person.values(subject=subject))
    if engine == "postgresql":
        with field.lab.db.writing() as connection:
            in_english = 'ALTER TABLE participants ALTER subject TYPE text COLLATE "en-US-x-icu"'
            connection.exec_driver_sql(in_english)
    assert list(exported(field.lab, table)["subject"].unique()) == SUBJECTS
