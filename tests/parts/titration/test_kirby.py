import csv
from pathlib import Path

import pytest

from cuewave.parts.titration import kirby

MCQ = Path(__file__).parents[4] / "shared" / "data" / "mcq"
pytestmark = pytest.mark.skipif(not MCQ.exists(), reason="../shared/data/mcq is absent")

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


def test_items_are_the_published_ones_in_their_order():
    columns = ("item", "immediate", "delayed", "delay_days")
    published = [tuple(int(row[column]) for column in columns) for row in read("mcq27.csv")]
    assert list(kirby.ITEMS) == published


@pytest.mark.parametrize(("name", "count"), [("responses_385.csv", 385), ("edge_cases.csv", 36)])
def test_every_score_matches_the_reference_scorer(name, count):
    patterns = read(name)
    assert len(patterns) == count
    for pattern in patterns:
        scores = kirby.score([pattern[f"q{number}"] == "1" for number in range(1, 28)])
        expected = {ours: float(pattern[theirs]) for ours, theirs in REFERENCE_NAMES.items()}
        assert scores == pytest.approx(expected, abs=1e-6)
