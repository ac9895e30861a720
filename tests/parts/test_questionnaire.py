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


def care(order, answers):
    scale = SCALE.model_copy(update={"items": ["item"] * (len(order) - 1), "subscales": {}})
    trial = scale.trial("scale", order)
    rows = scale.score(trial, {"duration_ms": 9000, "answers": answers})
    return scale.measure(Context("scale", "seed"), [Answer(trial, {}, rows)])


def test_straightlining_counts_the_attention_item():
    assert care([*range(1, 9)], [2] * 8)["straightlined"] == 1
    assert care([*range(1, 9)], [2] * 7 + [0])["straightlining"] == 0.875


def test_zigzag_goes_by_the_order_shown_and_wraps_from_end_to_end():
    assert care([3, 5, 1, 4, 2, 8, 7, 6], [1, 2, 3, 0, 1, 0, 3, 2])["zigzagged"] == 1
    assert care([*range(1, 9)], [3, 1, 1, 0, 2, 2, 3, 0])["zigzag"] == 0.429


def test_a_short_scale_marks_nobody_as_careless():
    assert care([1, 2, 3], [0, 0, 0])["straightlined"] == 0
    assert care([1, 2, 3], [0, 1, 0])["zigzagged"] == 0


def test_options_pasted_in_backwards_block_the_launch():
    labels = ["Very false", "Somewhat false", "Somewhat true", "Very true"]
    right, wrong = (
        SCALE.model_copy(update={"low_end": "false", "options": each})
        for each in (labels, labels[::-1])
    )
    assert right.blockers(None) == []
    assert "Reverse" in wrong.blockers(None)[0]


@given(st.integers())
def test_the_attention_item_is_never_shown_first(seed):
    [trial] = SCALE.next_step(Context("scale", str(seed)), [])
    assert sorted(trial.key["order"]) == [1, 2, 3, 4, 5]
    assert trial.show["items"][0] != "check"


@pytest.mark.parametrize("answers", [[0, 1, 2, 3], [0, 1, 2, 3, 4], [0, 1, 2, 3, -1]])
def test_a_missing_or_impossible_answer_is_not_scored(answers):
    with pytest.raises(ValueError, match="every item"):
        answered([1, 2, 3, 4, 5], answers)
