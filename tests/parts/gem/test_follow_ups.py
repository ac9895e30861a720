import re
from pathlib import Path

import pytest

from cuewave.conduct.simulation import simulate
from cuewave.conduct.studies.codes import rehearsal_pass
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.store.states import Cohort
from cuewave.study.parsing import parse_study
from cuewave.study.rules import judge
from cuewave.study.starters import preset_text
from tests.parts.gem.studies import gem_study, indifferent_at, take_part, waves
from tests.support.studies import exported, live_study
from tests.support.visitor import Visitor

BRIEF = "trials_per_condition = 3\nattention_checks = 0\npractice_trials = 0"
TITRATING, CARRYING = ["titration", "gem"], ["gem"]


def visit(lab, client, clock, study_waves, amounts_by_day):
    live_study(lab, gem_study(gem=BRIEF, more=study_waves))
    last_day = 0
    for day, amount in amounts_by_day.items():
        clock.advance(days=day - last_day)
        assert take_part(client, day=day, titration=indifferent_at(amount)).outcome == "finished"
        last_day = day
    trials = exported(lab, "gem-trials")
    return trials, trials.query("reward == 'immediate'").groupby("day").amount.agg(set).to_dict()


def test_each_wave_has_unseen_gems_and_the_latest_titrations_amount(lab, client, clock):
    plan = waves(day0=TITRATING, day3=CARRYING, day14=TITRATING, day28=CARRYING)
    trials, amounts = visit(lab, client, clock, plan, {0: 13, 3: 5, 14: 21, 28: 5})
    assert amounts == {0: {13}, 3: {13}, 14: {21}, 28: {21}}
    assert trials.stimulus.nunique() == 16
    assert trials.groupby("reward").edge.nunique().tolist() == [1, 1]
    rated = exported(lab, "ratings").groupby("day").item.agg(set)
    assert rated.to_dict() == trials.groupby("day").stimulus.agg(set).to_dict()


def test_missing_the_wave_that_titrates_again_carries_the_first_amount(lab, client, clock):
    plan = waves(day0=TITRATING, day3=TITRATING, day14=CARRYING)
    assert visit(lab, client, clock, plan, {0: 9, 14: 21})[1] == {0: {9}, 14: {9}}


def test_a_titration_that_got_its_follow_up_dropped_is_not_carried_forward(lab, client, clock):
    plan = waves(day0=TITRATING, day3=TITRATING, day14=CARRYING)
    amounts = visit(lab, client, clock, plan, {0: 9, 3: -1, 14: 21})[1]
    assert list(exported(lab, "sessions", included_only=True).day) == [0, 14]
    assert amounts[14] == {9}


def test_a_pilot_who_starts_at_a_carrying_wave_is_titrated_first(lab, client):
    live_study(lab, gem_study(gem=BRIEF, more=waves(day0=TITRATING, day3=CARRYING)))
    with lab.db.read() as tx:
        entry = rehearsal_pass(find_study(tx, "study"), Cohort.PILOT)
    assert Visitor(client, f"/s/study?day=3&rehearsal={entry}&who=a").finish().outcome == "finished"
    assert exported(lab, "sessions", rehearsal=True).parts.item() == "consent;titration;gem"


def test_the_manuals_examples_are_valid():
    manual = (Path(__file__).parents[3] / "docs/gem-study.md").read_text("utf-8")
    rule, follow_ups, in_yen = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    study = parse_study(preset_text("gem") + rule + follow_ups)
    assert ([wave.day for wave in study.waves], study.rules[-1].name) == ([0, 3, 14, 28], "queries")
    alone = f'title = "Yen"\n[[waves]]\nday = 0\nparts = ["titration"]\n{in_yen}'
    assert parse_study(alone).parts["titration"].currency == "JPY"


def test_the_follow_up_that_the_preset_suggests_is_valid():
    text = re.sub(r"^# (?=\[\[waves|day =|base_pay|parts =)", "", preset_text("gem"), flags=re.M)
    assert [wave.day for wave in parse_study(text).waves] == [0, 3]


@pytest.mark.parametrize("measure", ["attention_failures", "practice_failed", "unstable", "zero"])
def test_the_presets_rules_exclude_on_day_0_and_later_drop_only_the_session(measure):
    study = parse_study(preset_text("gem"))
    measures = {"gem": {measure: 2}, "titration": {measure: 2}}
    for day, effect in ((0, "exclude"), (3, "drop-session")):
        judged = judge(study.rules_in_force, study.parts, measures, day=day)
        assert [each.rule.effect for each in judged if each.outcome == "failed"] == [effect]


def test_a_study_can_hold_both_tasks(lab):
    both = ["titration", ["gem", "robot"], "lottery"]
    robot = '[parts.robot]\ntype = "robot"\nvariant = "modified"\n'
    live_study(lab, gem_study(more=waves(day0=both, day3=both[1:]) + robot))
    simulate(lab, "study", participants=3, seed=1)
    sessions = exported(lab, "sessions", rehearsal=True)
    assert set(sessions.day) == {0, 3}
    for table, count in (("gem-trials", 200), ("robot-trials", 240)):
        trials = exported(lab, table, rehearsal=True)
        assert trials.groupby(["subject", "day"]).size().tolist() == [count] * len(sessions)
