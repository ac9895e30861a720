from decimal import Decimal

import pytest
from pydantic import ValidationError

from cuewave.parts.custom.measures import Bonus, Measure

ROWS = [
    {"task": "practice", "correct": False, "rt": 900},
    {"task": "test", "correct": True, "rt": 400, "level": 0.1},
    {"task": "test", "correct": False, "rt": None},
    {"task": "test", "correct": True, "rt": 600},
    {"task": "catch", "correct": True, "rt": 200, "score": "NaN"},
    {"response": {"age": "25", "comment": "fine"}, "score": 3},
]
TEST = {"task": "test"}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"of": "correct", "where": TEST}, 2 / 3),
        ({"of": "rt", "where": TEST}, 500),
        ({"take": "median", "of": "rt"}, 500),
        ({"take": "sd", "of": "rt", "where": TEST}, 100 * 2**0.5),
        ({"take": "sum", "of": "correct", "where": {"task": ["test", "catch"]}}, 3),
        ({"take": "min", "of": "rt", "where": TEST | {"correct": True}}, 400),
        ({"take": "max", "of": "rt"}, 900),
        ({"take": "last", "of": "rt"}, 200),
        ({"of": "rt", "where": {"level": Decimal("0.1")}}, 400),
        ({"of": "response.age"}, 25),
        ({"of": "score"}, 3),
        ({"take": "count", "where": TEST}, 3),
        ({"take": "count", "of": "rt", "where": TEST}, 2),
        ({"take": "count", "where": {"task": "catch", "correct": False}}, 0),
    ],
)
def test_a_measure_sums_up_the_rows_that_it_names(settings, expected):
    assert Measure(**settings).read(ROWS).value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("settings", "rows"),
    [
        ({"take": "count"}, []),
        ({"take": "sum", "of": "correct", "where": {"task": "tset"}}, ROWS),
        ({"take": "count", "where": {"tsak": "test"}}, ROWS),
        ({"take": "count", "of": "corect"}, ROWS),
        ({"of": "response.comment"}, ROWS),
        ({"of": "response"}, ROWS),
        ({"take": "sd", "of": "level"}, ROWS),
        ({"take": "min", "of": "x"}, [{"x": 1}, {"x": "Infinity"}]),
        ({"take": "sum", "of": "x"}, [{"x": 1e308}] * 2),
    ],
)
def test_with_nothing_to_go_on_it_is_unknown_and_not_zero(settings, rows):
    assert Measure(**settings).read(rows).value is None


def test_only_a_count_can_do_without_a_field():
    with pytest.raises(ValidationError, match="which field to take the mean of"):
        Measure(where=TEST)


@pytest.mark.parametrize(("points", "paid"), [(97, "0.97"), (-40, "0"), (1e308, "1.50")])
def test_a_bonus_lies_between_nothing_and_its_cap(points, paid):
    assert Bonus(measure="points", rate="0.01", cap="1.50").amount(points) == Decimal(paid)
