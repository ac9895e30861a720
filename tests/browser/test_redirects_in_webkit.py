"""WebKit tells a page of its redirect late, and of one that is refused not at all."""

import pytest

from tests.browser.either_browser import SoleParticipant, has, in_task
from tests.browser.unedited import events, names_saved, page_with, study_of
from tests.support.servers import wait_until
from tests.support.studies import prolific_link


@pytest.mark.long
@pytest.mark.parametrize("tab", ["webkit"], indirect=True)
def test_a_redirect_finishes_in_the_last_trial_but_not_just_before_it(lab, server, tab):
    within = 'start([quick("a"), shows("Bye", { on_load() { location = PROLIFIC; } })])'
    before = """const on_finish = () => { location = PROLIFIC; };
      start([shows("Press", { on_finish, data: { name: "b" } }), shows("Never meant")])"""
    study_of(lab, {"within": page_with(within), "before": page_with(before, 7)})
    person = SoleParticipant(tab, lab).begin(server + prolific_link())
    person.play_trials(1)
    wait_until(lambda: has(tab, "iframe[src*='before.html'], .problem"))
    assert events(lab, "error") == []
    wait_until(lambda: in_task(tab, "document.hasFocus() && document.body?.innerText == 'Press'"))
    tab.keyboard.press("f")
    wait_until(lambda: has(tab, ".ending, .problem"))
    assert has(tab, ".ending[data-ending=ineligible]")
    assert names_saved(lab, attempt_ending="aborted") == {"before": "b"}
    assert names_saved(lab, attempt_ending="finished") == {"within": "a"}
