import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuewave.parts.base import Answer, Context
from cuewave.parts.questionnaire import Questionnaire

SCALE = Questionnaire(
    type="questionnaire",
    title="Scale",
    options=["a", "b", "c", "d"],
    items=["one", "two", "three", "four"],
    subscales={"odd": [1, 3], "all": [1, 2, 3, 4]},
    reversed=[2],
    attention={"text": "check", "penalties": [0, 0.5, 1, 1]},
)


def answered(order, answers):
    trial = SCALE.trial("scale", order)
    rows = SCALE.score(trial, {"duration_ms": 9000, "answers": answers})
    return rows, SCALE.measure(Context("scale", "seed"), [Answer(trial, {}, rows)])


def test_answers_are_stored_under_the_items_own_numbers_with_their_place_on_the_page():
    rows, _ = answered([3, 5, 1, 4, 2], [0, 1, 2, 3, 0])
    stored = [(row["item"], row["position"], row["value"]) for row in rows]
    assert stored == [("q01", 3, 2), ("q02", 5, 0), ("q03", 1, 0), ("q04", 4, 3), ("q05", 2, 1)]


def test_scores_reverse_what_is_reversed_and_leave_out_the_attention_item():
    _, measures = answered([3, 5, 1, 4, 2], [0, 1, 2, 3, 0])
    assert (measures["odd"], measures["all"], measures["attention_penalty"]) == (2, 8, 0.5)


def test_straightlining_counts_the_attention_item():
    assert answered([1, 2, 3, 4, 5], [2, 2, 2, 2, 2])[1]["straightlined"] == 1
    assert answered([1, 2, 3, 4, 5], [2, 2, 2, 2, 0])[1]["straightlining"] == 0.8


def test_zigzag_goes_by_the_order_shown_and_wraps_from_end_to_end():
    assert answered([3, 5, 1, 4, 2], [1, 2, 3, 0, 1])[1]["zigzagged"] == 1
    assert answered([1, 2, 3, 4, 5], [3, 1, 1, 0, 2])[1]["zigzag"] == 0.25


@given(st.integers())
def test_the_attention_item_is_never_shown_first(seed):
    [trial] = SCALE.next_step(Context("scale", str(seed)), [])
    assert sorted(trial.key["order"]) == [1, 2, 3, 4, 5]
    assert trial.show["items"][0] != "check"


@pytest.mark.parametrize("answers", [[0, 1, 2, 3], [0, 1, 2, 3, 4], [0, 1, 2, 3, -1]])
def test_a_missing_or_impossible_answer_is_not_scored(answers):
    with pytest.raises(ValueError, match="every item"):
        answered([1, 2, 3, 4, 5], answers)
