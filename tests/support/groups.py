"""A tiny study that screens by one number, and people who give it."""

from cuewave.conduct.sessions.endings import Ending
from cuewave.conduct.sessions.saving import Save, save
from cuewave.conduct.sessions.steps import next_step
from tests.support.consent import answer_consent
from tests.support.fieldwork import tiny_study

HIGH, LOW, BETWEEN = 10, 4, 7


def screening_study(high=2, low=2, more="", days=(0, 3)):
    groups = f"""{more}
groups.high = {{ when = {{ measure = "screen.score", at_least = 10 }}, capacity = {high} }}
groups.low = {{ when = {{ measure = "screen.score", at_most = 4 }}, capacity = {low} }}
[parts.screen]
type = "form"
title = "A question"
questions = [{{ name = "score", label = "Your score?", type = "number", required = false }}]
"""
    return tiny_study(days, groups).replace("'consent', ", "'consent', 'screen', ")


def answer_screening(field, who, score):
    """Gives the call that asks what comes next."""
    admission = field.enter(who)
    assert not isinstance(admission, Ending), admission.name
    (form,) = answer_consent(field, admission)().trials
    data = {"answers": {"score": score}, "duration_ms": 1000}
    response = {"seq": form["seq"], "tab": admission.tab, "age_ms": 0, "data": data}
    save(field.lab, Save.model_validate(vars(admission) | {"responses": [response]}))
    return lambda: next_step(field.lab, admission.token, admission.tab)


def screen(field, who, score):
    """Gives their next step, or their ending."""
    return answer_screening(field, who, score)()


def take_part(field, who, score, right=4):
    screen(field, who, score)
    return field.play(field.enter(who), right)
