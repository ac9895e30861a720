from random import Random

import numpy as np
import pandas as pd
import pytest

from cuewave.conduct.simulation.people import draw_persona, simulate
from cuewave.conduct.studies.lifecycle import create_study
from cuewave.parts.base import Answer, Context
from cuewave.study.parsing import parse_study
from cuewave.study.rules import judge
from cuewave.study.starters import preset_text
from tests.support.studies import exported, exported_bytes, live_study, short_robot


def test_an_unedited_preset_is_rehearsed_through_every_wave_apart_from_real_data(lab):
    create_study(lab, "study", preset_text("robot-modified"))
    simulate(lab, "study", 4, seed=1)
    sessions = exported(lab, "sessions", rehearsal=True)
    assert set(sessions["day"]) == {0, 3, 14, 28}
    later = sessions[sessions["day"] > 0]
    assert (later["days_since_day_0"] - later["day"]).between(0, 2).all()
    assert set(
        exported(lab, "robot-trials", rehearsal=True).groupby(["subject", "session"]).size()
    ) == {240}
    people = exported(lab, "participants", rehearsal=True)
    assert people["true_beta_win"].nunique() == 4
    assert set(people.loc[people["excluded"] == 1, "sessions_finished"]) == {1}
    for table in ("participants", "sessions", "robot-trials", "payments"):
        assert exported(lab, table).empty


def test_a_seed_gives_the_same_people_again_and_replaces_the_last_ones(lab):
    live_study(lab, short_robot(days=(0, 3)))

    def trials(seed):
        simulate(lab, "study", 3, seed)
        return exported_bytes(lab, "robot-trials", rehearsal=True)

    assert trials(1) == trials(1) != trials(2)
    assert len(exported(lab, "participants", rehearsal=True)) == 3


@pytest.fixture(scope="module")
def cohort():
    """Day 0 of 200 people, played without a database."""
    study, people = parse_study(preset_text("robot-modified")), []
    parts = {name: study.parts[name] for name in ("gad7", "dass", "bisbas", "robot")}
    for number in range(200):
        persona, measures = draw_persona(str(number)), {}
        for name, part in parts.items():
            context, answers = Context(name, persona.seed), []
            player = part.player(persona, Random(f"{number}{name}"))
            while step := part.next_step(context, answers):
                given = [(trial, player(trial.kind, trial.show)) for trial in step]
                answers += [Answer(trial, data, part.score(trial, data)) for trial, data in given]
            measures[name] = part.measure(context, answers)
        judgements = judge(study.rules_in_force, parts, measures, day=0)
        excluded = any(j.outcome == "failed" and j.rule.effect == "exclude" for j in judgements)
        people.append(persona.traits | measures["robot"] | {"excluded": excluded})
    return pd.DataFrame(people)


@pytest.mark.long
def test_about_as_many_are_excluded_as_the_papers_46_of_156(cohort):
    assert cohort["excluded"].mean() == pytest.approx(46 / 156, abs=0.08)


def test_those_kept_follow_their_true_bias(cohort):
    kept = cohort[~cohort["excluded"]]
    assert np.corrcoef(kept["tau_win"], kept["go_rate_win"])[0, 1] > 0.6
