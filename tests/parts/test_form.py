import pytest

from cuewave.parts.base import Answer, Context, Stop
from cuewave.parts.form import Form

FORM = Form(
    type="form",
    title="About you",
    questions=[
        {"name": "fluent", "label": "?", "type": "choice", "options": ["Y", "N"], "eligible": [1]},
        {"name": "age", "label": "?", "type": "number", "minimum": 18, "required": False},
        {"name": "pets", "label": "?", "type": "checkboxes", "options": ["Cat", "Dog", "Eel"]},
        {"name": "fun", "label": "?", "type": "scale", "options": ["Low", "High"]},
        {"name": "note", "label": "?", "type": "text", "required": False},
    ],
)
GOOD = {"fluent": 0, "age": None, "pets": [2, 0], "fun": 1, "note": "Hello"}
CONTEXT = Context("about", "seed")


def answered(**changes):
    [trial] = FORM.next_step(CONTEXT, [])
    response = {"duration_ms": 1000, "answers": GOOD | changes}
    return Answer(trial, response, FORM.score(trial, response))


def test_each_kind_of_answer_goes_to_its_own_column():
    assert [(row["value"], row["option"], row["text"]) for row in answered().rows] == [
        (None, "Y", None),
        (None, None, None),
        (None, "Cat;Eel", None),
        (2, None, None),
        (None, None, "Hello"),
    ]


def test_an_answer_that_is_not_eligible_ends_the_session():
    assert FORM.next_step(CONTEXT, [answered(fluent=1)]) == Stop("ineligible")
    assert FORM.next_step(CONTEXT, [answered(fluent=0)]) is None


@pytest.mark.parametrize("change", [{"fluent": None}, {"fluent": 2}, {"age": 17}, {"pets": [3]}])
def test_an_answer_that_does_not_fit_its_question_is_not_scored(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        answered(**change)
