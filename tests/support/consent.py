"""Answering the consent form, and no more."""

from cuewave.conduct.sessions.saving import Save, save
from cuewave.conduct.sessions.steps import next_step


def answer_consent(field, admission, agreed=True):
    """Gives the call that asks what comes next."""
    (consent,) = next_step(field.lab, admission.token, admission.tab).trials
    data = {"agreed": agreed, "duration_ms": 1000}
    response = {"seq": consent["seq"], "tab": admission.tab, "age_ms": 0, "data": data}
    save(field.lab, Save.model_validate(vars(admission) | {"responses": [response]}))
    return lambda: next_step(field.lab, admission.token, admission.tab)
