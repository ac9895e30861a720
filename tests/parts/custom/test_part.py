import pytest
from click.testing import CliRunner

from cuewave.cli import main
from cuewave.conduct.studies.lifecycle import push_study
from cuewave.errors import Refusal
from tests.support.experiments import PAGE, Experimenter, own_study, scored
from tests.support.servers import environment_for
from tests.support.studies import exported
from tests.web.admin.researcher import Researcher

BESIDE_OTHERS = """
[[waves]]
day = 0
base_pay = 1
parts = ["consent", "task", "mood", "recall"]
[[waves]]
day = 3
base_pay = 1
parts = ["recall"]
[parts.mood]
type = "mood"
[parts.recall]
type = "custom"
folder = "experiment"
typical_minutes = 1
"""


def bonuses(lab):
    return list(exported(lab, "payments").query("kind == 'bonus'").amount)


def accuracy_verdict(lab):
    return exported(lab, "verdicts").set_index("rule").outcome["accuracy"]


def test_a_rule_excludes_on_the_attempt_that_counts_and_pay_is_unchanged(lab, client):
    own_study(lab)
    person = Experimenter(client).send(scored(*[True] * 10))
    assert person.reload().complete(scored(True, False)).outcome == "finished"
    assert list(exported(lab, "participants").reasons) == ["accuracy"]
    assert list(exported(lab, "sessions").failed) == ["accuracy;restarted"]
    assert list(exported(lab, "payments").amount) == [0.8, 0.25]


def test_the_dashboard_marks_its_measures_as_reported_by_the_browser(lab, app, client):
    own_study(lab)
    Experimenter(client).complete(scored(True))
    subject = exported(lab, "participants").subject[0]
    page = Researcher(app).read(f"/admin/studies/study/people/{subject}")
    assert "The mean of correct where task is test (reported by the browser)" in page


def test_the_bonus_is_capped_whatever_the_browser_says(lab, client):
    own_study(lab)
    Experimenter(client).complete(scored(1_000_000))
    assert bonuses(lab) == [0.5]


def test_with_no_rows_a_rule_is_not_evaluated_and_there_is_no_bonus(lab, client):
    own_study(lab)
    Experimenter(client).complete([])
    assert (accuracy_verdict(lab), bonuses(lab)) == ("not evaluated", [])


def test_rows_that_never_arrived_are_counted(lab, client):
    own_study(lab)
    person = Experimenter(client)
    person.rows = 2
    person.complete(scored(True))
    assert list(exported(lab, "sessions").task_lost_rows) == [2]


def test_going_on_after_an_abort_earns_no_bonus_and_yields_no_measure(lab, client):
    own_study(lab, '[parts.task]\nafter_abort = "continue"')
    person = Experimenter(client).complete(scored(True), ending="aborted", message="Too slow")
    assert (person.outcome, bonuses(lab)) == ("finished", [])
    assert accuracy_verdict(lab) == "not evaluated"
    assert list(exported(lab, "sessions").task_aborted) == [1]


def test_withdrawing_in_the_middle_keeps_or_deletes_the_rows_as_asked(lab, client):
    own_study(lab)
    Experimenter(client, "P1").send(scored(True)).withdraw()
    Experimenter(client, "P2").send(scored(False)).withdraw(delete_data=True)
    assert (list(exported(lab, "custom-trials").correct), bonuses(lab)) == ([1], [])


def test_kept_values_pass_from_each_experiment_to_the_persons_next(lab, client, clock):
    own_study(lab, BESIDE_OTHERS)
    person = Experimenter(client).send(scored(True)).end(kept='{"step":1}')
    assert person.reload().trial["show"]["told"]["kept"] == '{"step":1}'
    assert person.complete([], kept='{"step":2}').outcome == "finished"
    clock.advance(days=3, hours=1)
    assert Experimenter(client, day=3).trial["show"]["told"]["kept"] == '{"step":2}'
    assert Experimenter(client, "P2").trial["show"]["told"]["kept"] == "{}"
    assert not any("kept" in column for column in exported(lab, "sessions"))


def test_time_spent_on_an_attempt_is_not_time_away(lab, client, clock):
    own_study(lab)
    person = Experimenter(client)
    clock.advance(minutes=20)
    person.send(scored(True))
    clock.advance(seconds=5)
    person.reload()
    assert list(exported(lab, "events").seconds_away) == [5]


def test_the_launch_freezes_the_folder_and_the_measures_but_not_what_is_public(lab):
    text = own_study(lab)
    with pytest.raises(Refusal, match=r"froze these files: experiment/index\.html"):
        push_study(lab, "study", text, {"experiment/index.html": PAGE + b" "})
    with pytest.raises(Refusal, match="part of the design"):
        push_study(lab, "study", text.replace('take = "median"', 'take = "mean"'))
    assert push_study(lab, "study", text.replace('"trial_type", ', "")) == 2


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('folder = "../secrets"', "folder"),
        ('page = "../other/index.html"', "within the folder"),
        ('bonus = { measure = "acuracy" }', "It has: accuracy, median_rt"),
        ("bonus = { cap = 150 }", "whole USD, not hundredths"),
        ('measures = { rows = { take = "count" } }', "rename yours"),
    ],
)
def test_a_slip_in_its_settings_is_explained(lab, setting, message):
    with pytest.raises(Refusal, match=message):
        own_study(lab, f"[parts.task]\n{setting}")


@pytest.fixture
def cuewave(settings):
    return lambda *words: CliRunner().invoke(main, map(str, words), env=environment_for(settings))


def test_check_names_a_file_that_was_left_out_of_the_push(cuewave, tmp_path):
    cuewave("study", "new", "study", "--preset", "jspsych")
    assert "missing" not in cuewave("study", "check", "study").output
    cuewave("study", "pull", "study", "-o", tmp_path / "study")
    (tmp_path / "study/experiment/lib/jspsych.js").unlink()
    assert cuewave("study", "push", "study", tmp_path / "study").exit_code == 0
    checked = cuewave("study", "check", "study")
    assert checked.exit_code == 1
    assert "loads experiment/lib/jspsych.js, which is missing" in checked.output


def test_simulate_passes_over_it_and_says_so(cuewave, lab):
    cuewave("study", "new", "study", "--preset", "jspsych")
    output = cuewave("simulate", "study", "--participants", 3).output
    assert "Passing over task" in output and "Day 0: 3 finished, 3 included" in output
    assert set(exported(lab, "verdicts", rehearsal=True).outcome) == {"not evaluated"}
    assert set(exported(lab, "payments", rehearsal=True).kind) == {"base"}
    assert exported(lab, "custom-trials", rehearsal=True).empty
