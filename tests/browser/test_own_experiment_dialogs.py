"""A researcher's experiment waits while the consent form or Withdraw covers it."""

import pytest

from tests.browser.own_experiment import AS_IN_NIVTURK, Player, experiment
from tests.support.experiments import own_study
from tests.support.studies import exported

THREE_TRIALS = """const jsPsych = initJsPsych({
    on_trial_start: () => { document.body.dataset.rows = jsPsych.data.get().count(); },
  });
  // As a trial's time limit would. It answers once the next trial has had its chance to start.
  window.timeOut = async () => {
    jsPsych.pluginAPI.cancelAllKeyboardResponses();
    jsPsych.finishTrial({ response: null });
    return window.trialsBefore();
  };
  window.trialsBefore = () => new Promise((answer) => {
    setTimeout(() => answer(Number(document.body.dataset.rows)), 100);
  });
  addEventListener("message", ({ data }) => { document.body.dataset.covered = data.covered; });
  const trial = { type: jsPsychHtmlKeyboardResponse, stimulus: "Press a key" };
  cuewave.run(jsPsych, [{ timeline: [trial, trial] }, trial]);"""


@pytest.fixture(params=[7, 8])
def person(request, lab, server, context):
    own_study(lab, AS_IN_NIVTURK, experiment(THREE_TRIALS, request.param))
    person = Player(context.new_page(), server)
    person.task.locator("body[data-rows='0']").wait_for()
    return person


def in_task(person, script):
    return person.task.locator("body").evaluate(f"() => {script}")


def open_dialog(person, name):
    person.page.get_by_role("button", name=name).click()
    person.task.locator("body[data-covered=true]").wait_for()


def close_dialog(person):
    person.page.keyboard.press("Escape")
    person.task.locator("body[data-covered=false]").wait_for(state="attached")


@pytest.mark.long
def test_no_trial_starts_behind_a_dialog(lab, person):
    open_dialog(person, "Withdraw")
    assert in_task(person, "timeOut()") == 0
    close_dialog(person)
    person.press_at(1, "f")
    person.press_at(2, "j")
    assert person.outcome() == "finished"
    assert list(exported(lab, "custom-trials")["response"].fillna("")) == ["", "f", "j"]


@pytest.mark.long
def test_a_dialog_does_not_end_the_scripts_own_pause(person):
    in_task(person, "jsPsych.pauseExperiment()")
    in_task(person, "timeOut()")
    open_dialog(person, "Consent form")
    close_dialog(person)
    assert in_task(person, "trialsBefore()") == 0
    in_task(person, "jsPsych.resumeExperiment()")
    assert in_task(person, "trialsBefore()") == 1
