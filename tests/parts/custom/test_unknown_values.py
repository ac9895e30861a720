"""Rules and bonuses whose measure lacks some of its rows, or all."""

import pytest
from click.testing import CliRunner

from cuewave.cli import main
from cuewave.conduct.studies.lifecycle import create_study, launch_study, push_study
from cuewave.errors import Refusal
from cuewave.study.starters import derive
from tests.support.experiments import (
    PAGE,
    Experimenter,
    launch_unpiloted,
    own_study,
    pilot_link,
    scored,
)
from tests.support.servers import environment_for
from tests.support.studies import exported, filled_in, short_robot
from tests.support.visitor import Visitor
from tests.web.admin.researcher import Researcher

ONE_RIGHT = scored(True, *[None] * 39)
FILES = {"experiment/index.html": PAGE}


def study_with(measure, threshold="below = 0.6"):
    return f"""title = "Own"
contact = {{ name = "The test lab", email = "lab@example.org" }}
waves = [{{ day = 0, base_pay = 1.00, parts = ["consent", "task"] }}]
parts.consent = {{ type = "consent", text = "This is a test." }}
rules = [{{ name = "poor", measure = "task.score", {threshold} }}]
[parts.task]
type = "custom"
folder = "experiment"
typical_minutes = 1
measures.score = {{ {measure} }}
bonus = {{ measure = "score", cap = 2 }}
"""


def launched(lab, *settings):
    create_study(lab, "study", study_with(*settings), FILES)
    launch_unpiloted(lab)


def outcome(lab):
    """The first rule's verdict and value, and the bonuses."""
    verdict = exported(lab, "verdicts").astype(object).fillna("").iloc[0]
    bonuses = exported(lab, "payments").query("kind == 'bonus'")
    return verdict.outcome, verdict.value, list(zip(bonuses.amount, bonuses.state, strict=True))


@pytest.fixture
def check(settings):
    env = environment_for(settings)
    return lambda: CliRunner().invoke(main, ["study", "check", "study"], env=env).output


def test_the_preset_counts_an_unanswered_trial_as_wrong(lab, client):
    own_study(lab)
    Experimenter(client).complete(ONE_RIGHT)
    assert outcome(lab) == ("failed", 1 / 40, [(0.01, "owed")])


@pytest.mark.parametrize(
    ("missing", "rows", "expected"),
    [
        ("", ONE_RIGHT, ("not evaluated", "", [(2, "held")])),
        ("", scored(True, True, True, False, None), ("passed", 0.75, [(0.75, "held")])),
        ("", scored(True, True, True, False), ("passed", 0.75, [(0.75, "owed")])),
        (', missing = "skip"', ONE_RIGHT, ("passed", 1, [(1, "owed")])),
        (', missing = "zero"', scored(True, None), ("failed", 0.5, [(0.5, "owed")])),
    ],
)
def test_missing_values_count_as_the_study_says_or_are_not_relied_on(
    lab, client, missing, rows, expected
):
    launched(lab, f'of = "correct"{missing}')
    Experimenter(client).complete(rows)
    assert outcome(lab) == expected


def test_response_times_are_taken_from_the_trials_that_have_one(lab, client):
    launched(lab, 'take = "median", of = "rt"', "below = 200")
    Experimenter(client).complete([{"rt": rt} for rt in (150, None, None, None, 170)])
    assert outcome(lab)[:2] == ("failed", 160)


def test_a_launched_study_is_told_which_sessions_had_gaps_and_may_accept_them(
    lab, app, client, check
):
    launched(lab, 'of = "correct"')
    Experimenter(client).complete(scored(True, True, None))
    subject, owner = exported(lab, "participants").subject[0], Researcher(app)
    assert f'{subject}, day 0, task.score: "correct" has a value in only 2 of 3 rows' in check()
    assert "does not say how missing values count" in owner.read("/admin/studies/study")
    with pytest.raises(Refusal, match="the bonus rests on this measure"):
        push_study(lab, "study", study_with('of = "correct", missing = "zero"'))
    push_study(lab, "study", study_with('of = "correct", missing = "skip"'))
    assert "missing values" not in owner.read("/admin/studies/study") + check()


def test_a_bonus_that_could_not_be_worked_out_is_held_with_the_reason(lab, app, client):
    launched(lab, 'of = "corect"')
    Experimenter(client).complete(scored(True))
    assert outcome(lab) == ("not evaluated", "", [(2, "held")])
    assert 'no row has a field "corect"' in Researcher(app).read("/admin/studies/study/payments")


@pytest.mark.parametrize(
    ("measure", "cause"),
    [
        ('of = "corect"', 'no row has a field "corect"'),
        ('of = "task"', '"task" is not always a number'),
        ('of = "correct", where = { tsak = "test" }', 'no row has a field "tsak"'),
        ('of = "correct", where = { task = "tset" }', 'no row has task = "tset", only "test"'),
        ('take = "count", where = { task = "main" }', 'no row has task = "main"'),
        ('take = "count", where = { correct = "true" }', 'no row has correct = "true"'),
        ('of = "rt"', '"rt" has a value in only 2 of 3 rows'),
    ],
)
def test_a_measure_that_no_pilot_could_rely_on_blocks_the_launch_until_it_is_mended(
    lab, app, client, check, measure, cause
):
    create_study(lab, "study", study_with(measure), FILES)
    rows = [*scored(True, True), {"task": "test", "correct": False, "rt": None}]
    Experimenter(client, link=pilot_link(lab)).complete(rows)
    for said in (check(), Researcher(app).read("/admin/studies/study/setup")):
        assert cause in said
        assert "Nothing blocks" not in said
    with pytest.raises(Refusal, match="not ready to launch"):
        launch_study(lab, "study")
    push_study(lab, "study", study_with('of = "correct"'))
    assert "task.score came to 0.666667, with a value in 3 of 3 rows" in check()
    launch_study(lab, "study")


def test_a_pilot_of_earlier_files_does_not_vouch_for_the_present_ones(lab, client):
    text = study_with('of = "correct"')
    create_study(lab, "study", text, FILES)
    Experimenter(client, link=pilot_link(lab)).complete(scored(True))
    push_study(lab, "study", text, {"experiment/index.html": PAGE + b" "})
    Experimenter(client, link=pilot_link(lab, "b")).complete([{"right": True}])
    with pytest.raises(Refusal, match="No pilot could work this out for the rule poor and the bon"):
        launch_study(lab, "study")


def test_a_rule_on_a_built_in_part_that_no_pilot_could_evaluate_blocks_the_launch(lab, client):
    rule = '[[rules]]\nname = "quiz"\nmeasure = "robot.quiz_passed"\nbelow = 1'
    create_study(lab, "study", filled_in(derive(short_robot(more=rule))))
    Visitor(client, pilot_link(lab)).finish()
    with pytest.raises(Refusal, match="No pilot could evaluate the rule quiz"):
        launch_study(lab, "study")


def test_in_the_preset_a_bad_follow_up_drops_only_that_session(lab, client, clock):
    own_study(lab)
    Experimenter(client).complete(scored(True))
    clock.advance(days=3, hours=1)
    Experimenter(client, day=3).complete(scored(False))
    assert list(exported(lab, "sessions", included_only=True).day) == [0]
