import pytest

from cuewave.study.parsing import read_study
from cuewave.study.renumbering import renumbering_cautions
from tests.conduct.alerts.studies import RISK

ITEMS = '"Feeling tired", "Feeling low", "Thinking of harm"'
STUDY = RISK.replace(ITEMS, f'{ITEMS}, "Sleeping badly"').replace(
    "subscales.total", "reversed = [2]\nsubscales.total"
)


def asked(*items):
    edited = STUDY.replace(f'{ITEMS}, "Sleeping badly"', ", ".join(f'"{each}"' for each in items))
    return " ".join(renumbering_cautions(read_study(STUDY), read_study(edited)))


@pytest.mark.parametrize("last", [("Sleeping badly.", "thinking of harm."), ("I sleep badly",)])
def test_an_item_that_was_moved_and_reworded_is_noticed(last):
    assert f"scale.3 (“{last[0]}”)" in asked("Feeling tired", "Feeling low", *last)


def test_the_item_that_would_be_reversed_is_named():
    said = asked("Feeling tired", "Thinking of harm", "Feeling low", "Sleeping badly")
    assert said.endswith("scale scores in reverse: Thinking of harm")


@pytest.mark.parametrize("last", [(), ("Sleeping poorly",), ("Sleeping badly", "Sleeping well")])
def test_a_correction_in_place_or_a_change_at_the_end_needs_no_question(last):
    assert asked("Feeling tired.", "Feeling low", "Thinking of self-harm", *last) == ""
