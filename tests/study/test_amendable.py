"""What an amendment may change, and what it is said to have changed."""

import pytest

from cuewave.study import amendable
from cuewave.study.amendable import Amending
from cuewave.study.parsing import read_study

STUDY = """title = "T"
counterbalance = { side = ["left", "right"] }
pay = { currency = "USD", exchange_rates = { EUR = 1.1 } }
waves = [
  { day = 0, base_pay = 2.00, parts = ["consent", "task", "robot"] },
  { day = 3, base_pay = 1.00, window_hours = 48, parts = ["task"] },
] # waves
rules = [
  { name = "slow", measure = "task.rt", above = 900 },
  { name = "wrong", measure = "robot.accuracy", below = 0.5 },
] # rules
parts.consent = { type = "consent", text = "Text" }
parts.robot = { type = "robot", blocks = 1, bonus = 1.50 }
parts.spare = { type = "robot", blocks = 2 }
[parts.task]
type = "custom"
folder = "experiment"
typical_minutes = 3
bonus = { measure = "points", rate = 0.01, cap = 0.50 }
measures.points = { take = "sum", of = "points" }
measures.rt = { of = "rt", where = { task = "tset" } }
"""
SLOW = '  { name = "slow", measure = "task.rt", above = 900 },\n'


def amending(old, new):
    assert STUDY.count(old) == 1
    return Amending(read_study(STUDY), read_study(STUDY.replace(old, new)), {}, {})


@pytest.mark.parametrize(
    ("old", "new", "said", "rejudges"),
    [
        ("pay = 2.00", "pay = 2.50", "Changed `base_pay` of day 0 from 2.00 to 2.50", False),
        ("cap = 0.50", "cap = 0.75", "Changed `bonus.cap` of task from 0.50 to 0.75", False),
        ("bonus = 1.50", "bonus = 2", "Changed `bonus` of robot from 1.50 to 2", False),
        ("hours = 48", "hours = 72", "Changed `window_hours` of day 3 from 48 to 72", False),
        ("] # waves", '{ day = 9, parts = ["spare"] }]', "Added day 9, with spare", False),
        ("above = 900", "above = 950", "Changed `above` of the rule slow from 900 to 950", True),
        ('"tset"', '"test"', "Changed `measures.rt.where.task` of task from tset to test", True),
        (SLOW, "", "Removed the rule slow", True),
        (
            "] # rules",
            '{ name = "fast", measure = "task.rt", below = 200, effect = "flag" }]',
            "Added the rule fast (measure = task.rt, below = 200, effect = flag)",
            True,
        ),
    ],
)
def test_what_may_be_amended(old, new, said, rejudges):
    found = amending(old, new)
    assert (found.problems, found.summary, found.rejudges) == ([], [said], rejudges)


@pytest.mark.parametrize(
    ("old", "new", "where", "why"),
    [
        ("pay = 2.00", "pay = 1.99", "waves[1].base_pay", "promised 2.00"),
        ("rate = 0.01", "rate = 0.005", "parts.task.bonus.rate", "promised 0.01"),
        ("EUR = 1.1", "EUR = 1.0", "pay.exchange_rates.EUR", "promised 1.1"),
        ("bonus = { measure", "# { measure", "parts.task.bonus", "can't be taken away"),
        ('of = "points"', 'of = "rt"', "parts.task.measures.points.of", "the bonus rests on"),
        ('measure = "points"', 'measure = "rt"', "parts.task.bonus.measure", "mean the same"),
        ("measures.rt =", "# =", "parts.task.measures.rt", "exports would lose"),
        ("hours = 48", "hours = 24", "waves[2].window_hours", "not shortened"),
        ("day = 3", "day = 4", "waves", "only after the last"),
        ("  { day = 3", '{ day = 1, parts = ["task"] }, { day = 3', "waves", "only after the last"),
        ('parts = ["task"]', 'parts = ["task", "spare"]', "waves[2].parts", "mean the same"),
        ("blocks = 1", "blocks = 2", "parts.robot.blocks", "mean the same"),
        ('"USD"', '"GBP"', "pay.currency", "mean the same"),
        ('"left", "right"', '"right", "left"', "counterbalance[1]", "mean the same"),
    ],
)
def test_what_is_refused(old, new, where, why):
    [problem] = amending(old, new).problems
    assert problem.where == where
    assert why in problem.message


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('["a", "b"]', '["c", "d"]', "from [a, b] to [c, d]"),
        ('"true"', "true", 'from "true" to true'),
    ],
)
def test_a_list_is_given_whole_and_text_is_told_from_what_it_spells(old, new, said):
    before, after = (read_study(STUDY.replace('"tset"', each)) for each in (old, new))
    summary = Amending(before, after, {}, {}).summary
    assert summary == [f"Changed `measures.rt.where.task` of task {said}"]


def test_files_are_said_to_be_changed_added_or_removed():
    study, same = read_study(STUDY), {"experiment/same": "0"}
    old, new = (
        {"experiment/a": "1", "experiment/b": "2"},
        {"experiment/a": "3", "experiment/c": "4"},
    )
    summary = Amending(study, study, same | old, same | new).summary
    assert summary == ["Changed experiment/a", "Added experiment/c", "Removed experiment/b"]


def test_wording_the_order_of_rules_and_unused_parts_are_no_part_of_it():
    edited = STUDY.replace(SLOW, "").replace("] # rules", f"{SLOW}]")
    edited = edited.replace("Text", "Words").replace("blocks = 2", "blocks = 1")
    found = Amending(read_study(STUDY), read_study(edited), {}, {})
    assert (found.problems, found.summary, found.rejudges) == ([], [], False)


@pytest.mark.parametrize(
    ("key", "old", "new"),
    [
        ("rule.days", "above = 900", "above = 900, days = [0]"),
        ("rule.days", "] # rules", '{ name = "n", measure = "task.rt", below = 1, days = [0] }]'),
        ("new wave.base_pay", "] # waves", '{ day = 9, base_pay = 1, parts = ["task"] }]'),
    ],
)
def test_a_key_that_is_not_listed_is_refused_also_in_what_is_added(monkeypatch, key, old, new):
    assert not amending(old, new).problems
    monkeypatch.delitem(amendable.AMENDABLE, key)
    assert [each.place[-1] for each in amending(old, new).problems] == [key.partition(".")[2]]
