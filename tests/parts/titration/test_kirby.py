import csv
from math import sqrt

import pytest

from cuewave.parts.titration import kirby
from tests.support.studies import SHARED_DATA, needs_published_data

MCQ = SHARED_DATA / "mcq"

REFERENCE_NAMES = {
    "k": "overall_k",
    "k_geomean": "geomean_k",
    "consistency": "overall_consistency",
    "delayed_share": "overall_proportion",
    **{f"{m}_{size}": f"{size}_{m}" for m in ("k", "consistency") for size in kirby.MAGNITUDES},
}


def read(name):
    with (MCQ / name).open(newline="") as file:
        return list(csv.DictReader(file))


def answers_at(k, but=()):
    """Those of someone who discounts hyperbolically, turned round on the items in `but`."""
    return [
        (item.delayed / (1 + k * item.delay_days) > item.immediate) != (item.number in but)
        for item in kirby.ITEMS
    ]


def test_a_steady_chooser_is_placed_between_the_two_items_around_their_switch():
    assert [item.number for item in kirby.ITEMS] == list(range(1, 28))
    # $55 against $75 in 61 days, then $24 against $35 in 29 days.
    scores = kirby.score(answers_at(0.01))
    assert scores["k"] == pytest.approx(sqrt(20 / 55 / 61 * 11 / 24 / 29))
    assert scores["k_small"] == pytest.approx(sqrt(6 / 19 / 53 * 11 / 24 / 29))
    assert (scores["consistency"], scores["delayed_share"]) == (1, 12 / 27)
    sizes = scores["k_small"] * scores["k_medium"] * scores["k_large"]
    assert scores["k_geomean"] == pytest.approx(sizes ** (1 / 3))


def test_always_and_never_waiting_are_the_two_ends_of_the_scale():
    assert kirby.score([True] * 27)["k"] == pytest.approx(1 / 34 / 186)
    assert kirby.score([False] * 27)["k"] == pytest.approx(sqrt(54 / 31 / 7 * 0.25))


def test_a_stray_answer_costs_consistency_and_two_equal_switches_are_averaged():
    steady, stray = kirby.score(answers_at(0.01)), kirby.score(answers_at(0.01, but=[13]))
    assert (stray["k"], stray["consistency"]) == (steady["k"], 26 / 27)
    four_items = (15 / 40 / 62) * (20 / 55 / 61) * (11 / 24 / 29) * (16 / 34 / 30)
    assert kirby.score(answers_at(0.01, but=[2, 18]))["k"] == pytest.approx(four_items**0.25)


@needs_published_data
def test_items_are_the_published_ones_in_their_order():
    columns = ("item", "immediate", "delayed", "delay_days")
    published = [tuple(int(row[column]) for column in columns) for row in read("mcq27.csv")]
    assert list(kirby.ITEMS) == published


@needs_published_data
@pytest.mark.parametrize(("name", "count"), [("responses_385.csv", 385), ("edge_cases.csv", 36)])
def test_every_score_matches_the_reference_scorer(name, count):
    patterns = read(name)
    assert len(patterns) == count
    for pattern in patterns:
        scores = kirby.score([pattern[f"q{number}"] == "1" for number in range(1, 28)])
        expected = {ours: float(pattern[theirs]) for ours, theirs in REFERENCE_NAMES.items()}
        assert scores == pytest.approx(expected, abs=1e-6)
