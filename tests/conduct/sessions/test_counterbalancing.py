"""Capacity and cells."""

from collections import Counter

import pytest
from sqlalchemy import event

from cuewave.conduct.sessions.endings import Ending
from cuewave.conduct.studies.codes import rehearsal_pass
from cuewave.store.people import Participant
from cuewave.store.studies import Study
from tests.support.consent import answer_consent
from tests.support.fieldwork import at_once
from tests.support.studies import exported

pytest_plugins = ["tests.support.outside"]

CELLS = 'counterbalance.condition = ["a", "b"]\n'


@pytest.mark.long
def test_places_lost_to_drop_outs_and_exclusions_are_refilled_in_their_own_cell(field):
    field.launch((0,), f"{CELLS}recruitment.capacity = 40")
    first = {f"P{number}": field.enter(f"P{number}") for number in range(40)}
    cells = {who: field.person(who).cell for who in first}
    for admission in first.values():
        answer_consent(field, admission)()
    assert field.enter("waiting").name == "full"
    in_a = [who for who in first if cells[who] == "a"]
    for who in first.keys() - in_a[:6]:
        field.play(first[who], right=0 if who in in_a[6:10] else 4)
    field.clock.advance(minutes=31)
    for number in range(10):
        field.finish(f"Q{number}")
    assert field.enter("waiting").name == "full"
    usable = [p.cell for p in field.rows(Participant, excluded=False) if p.anchor_at]
    assert Counter(usable) == {"a": 20, "b": 20}
    field.finish(in_a[0])
    assert {who: field.person(who).cell for who in first} == cells


def test_pilots_stay_out_of_counts_pay_invitations_and_the_export(field):
    field.launch(more=f"{CELLS}recruitment.capacity = 10")
    pilots = {"rehearsal": rehearsal_pass(field.rows(Study)[0], "pilot")}
    # Pilots are balanced among themselves, so those in cell b are left to go idle.
    admissions = [field.enter(pilots | {"who": str(number)}) for number in range(10)]
    for pilot, admission in zip(field.rows(Participant), admissions, strict=True):
        if pilot.cell == "a":
            field.play(admission)
    field.clock.advance(hours=1)
    people = [f"P{number}" for number in range(10)]
    for who in people:
        field.finish(who)
    field.clock.advance(days=3)
    assert Counter(field.person(who).cell for who in people) == {"a": 5, "b": 5}
    assert [who for who, _, _ in field.by_hand()] == people
    assert (field.propose()[1].total, field.propose(platform="rehearsal")[1].total) == (1500, 0)
    assert len(exported(field.lab, "participants")) == 10


def test_simultaneous_arrivals_stay_balanced_and_within_capacity(field):
    field.launch((0,), f"{CELLS}recruitment.capacity = 12")
    entered = at_once(*(lambda who=f"P{number}": field.enter(who) for number in range(16)))
    entered = at_once(*(answer_consent(field, admission) for admission in entered))
    assert [each.name for each in entered if isinstance(each, Ending)] == ["full"] * 4
    cells = [person.cell for person in field.rows(Participant)]
    assert [sorted(cells[n : n + 2]) for n in range(0, len(cells), 2)] == [["a", "b"]] * 8


def test_an_arrival_counts_the_places_once_for_both_capacity_and_cell(field):
    field.launch((0,), f"{CELLS}recruitment.capacity = 40")
    statements = []

    @event.listens_for(field.lab.db.engine, "before_cursor_execute", named=True)
    def note(statement, **_):
        statements.append(statement)

    field.enter("P1")
    assert sum("cell_counts" in each for each in statements) == 1
