"""Amendments to a study with conditions."""

from unittest.mock import patch

import pytest

from cuewave.conduct.amendments import added_waves, rejudging
from cuewave.errors import Refusal
from cuewave.operations.scheduler import tick
from tests.conduct.amendments.test_corrected_rules import CORRECTED, MISTYPED, rows
from tests.support.amendments import amend, confirm, propose
from tests.support.experiments import Experimenter, own_study
from tests.support.studies import exported

pytest_plugins = ["tests.support.outside"]

FOR_THE_BEST = """[[waves]]
day = 9
base_pay = 4.00
parts = ["robot"]
when = { measure = "robot.accuracy", above = 0.8, day = 0 }
"""
SLOW_TWICE = """
[[rules]]
name = "twice"
effect = "flag"
days = [3]
when.all = [
  { measure = "task.slowness", above = 1000, day = 0 },
  { measure = "task.slowness", above = 900 },
]
"""


@pytest.mark.parametrize("interrupted", [False, True])
def test_an_added_wave_is_offered_to_the_earlier_people_whom_it_is_for(field, interrupted):
    field.launch(days=(0,))
    field.finish("BEST", right=4)
    field.finish("FAIR", right=3)
    under_way = field.enter("LATE")
    preview = propose(field.lab, add=FOR_THE_BEST)
    (note,) = (each for each in preview.notes if each.startswith("Day 9"))
    assert "opens later for 1 " in note
    assert note.endswith("For 1 its condition does not hold, or not yet.")

    if interrupted:
        with patch.object(added_waves, "catch_up"):
            confirm(field.lab, preview)
        tick(field.lab)
    else:
        confirm(field.lab, preview)
    field.play(under_way)
    field.days = (0, 9)
    field.clock.advance(days=9, hours=1)
    assert sorted(who for who, *_ in field.by_hand()) == ["BEST", "LATE"]


def slow_twice(lab, table):
    return exported(lab, table).query("rule == 'twice'")


def test_a_rule_reads_an_earlier_sessions_corrected_measure(lab, client):
    own_study(lab, MISTYPED + SLOW_TWICE)
    Experimenter(client, "P1").complete(rows(500, 1500))
    lab.clock.advance(days=3, hours=1)
    Experimenter(client, "P1", day=3).complete(rows(950, 950))

    preview = propose(lab, CORRECTED, ("above = 900", "above = 920"))
    assert "Day 3, twice: passed → failed (flag)" in preview.rejudged.people[0].verdicts
    # The later session first, as after a void of day 0.
    waiting = rejudging.waiting
    with (
        patch.object(rejudging, "waiting", lambda *given: waiting(*given)[::-1]),
        patch.object(rejudging, "_SESSIONS_A_TURN", 1),
    ):
        confirm(lab, preview)
    (now,), (first,) = (slow_twice(lab, t).itertuples() for t in ("verdicts", "first-verdicts"))
    assert (now.outcome, now.condition[-9:]) == ("failed", "above 920")
    assert (first.outcome, first.condition[-9:]) == ("passed", "above 900")


def test_what_has_decided_who_got_what_is_not_amended(lab):
    waves = """[[waves]]
day = 0
parts = ["consent", "task", "mood"]
[parts.mood]
type = "mood"
when = { measure = "task.slowness", above = 700 }
"""
    own_study(lab, waves + MISTYPED)
    with pytest.raises(Refusal, match=r"parts\.mood\.when rests on this measure"):
        amend(lab, CORRECTED)
    with pytest.raises(Refusal, match="Even an amendment can't change it"):
        amend(lab, ("above = 700", "above = 600"))
