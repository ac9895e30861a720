from collections import defaultdict
from math import e
from random import Random
from statistics import fmean

import pytest

from cuewave.conduct.simulation.people import draw_persona
from cuewave.parts.base import Context, Persona
from cuewave.parts.gem import schedule
from cuewave.parts.gem.cast import Cast
from cuewave.study.parsing import parse_study
from cuewave.study.starters import preset_text
from tests.parts.gem.walk import gem_context, gem_task, walk

TASK = gem_task()
TABLE_1_MEANS = {"gem_alpha": 0.19, "gem_tau": 7.33, "gem_xi": 0.17, "gem_b": 0.06, "gem_pi": 0.03}


@pytest.mark.long
def test_learners_at_the_papers_means_press_as_an_independent_simulation_of_m3_does():
    presses = defaultdict(list)
    for seed in range(600):
        context = gem_context(seed)
        learner = TASK.player(Persona("", traits=dict(TABLE_1_MEANS)), Random(seed))
        for trial in schedule.task(TASK, context, Cast.draw(TASK, context)):
            if trial.kind == "gem":
                went = learner("gem", trial.show)["rt_ms"] is not None
                presses[trial.key["action"], trial.show["reward"]].append(went)
    expected = {
        ("go", "immediate"): 0.885,
        ("go", "delayed"): 0.867,
        ("no-go", "immediate"): 0.201,
        ("no-go", "delayed"): 0.160,
    }
    assert {key: fmean(went) for key, went in presses.items()} == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize(
    ("settings", "went_again"), [({}, 0.5), ({"simulated_outcomes": "signed"}, 1 / (1 + e))]
)
def test_winning_nothing_puts_only_a_signed_learner_off(settings, went_again):
    traits = {"gem_alpha": 0.5, "gem_tau": 2, "gem_xi": 0, "gem_b": 0, "gem_pi": 0}
    show = {"gem": "a", "reward": "delayed", "rewarded": "no-go", "cue_ms": 600}
    show |= {"fixation_ms": 600, "feedback_ms": 1700}
    task, seconds = gem_task(**settings), []
    for seed in range(2000):
        learner = task.player(Persona("", traits=dict(traits)), Random(seed))
        if learner("gem", show)["rt_ms"] is not None:
            seconds.append(learner("gem", show)["rt_ms"] is not None)
    assert fmean(seconds) == pytest.approx(went_again, abs=0.05)


def test_people_differ_around_the_papers_means():
    people = [Persona(str(seed)) for seed in range(1000)]
    for persona in people:
        TASK.player(persona, Random(0))
    means = {name: fmean(persona.traits[name] for persona in people) for name in TABLE_1_MEANS}
    assert means == pytest.approx(TABLE_1_MEANS, rel=0.03, abs=0.025)
    assert len({persona.traits["gem_pi"] for persona in people}) == 1000


def test_careless_people_often_fail_attention_checks_and_careful_ones_seldom_do():
    def failing(careless):
        players = (TASK.player(Persona(str(n), careless), Random(n)) for n in range(40))
        runs = (TASK.measure(gem_context(), walk(TASK, gem_context(), p)) for p in players)
        return sum(measures["attention_failures"] > 1 for measures in runs)

    assert failing(careless=True) >= 8
    assert failing(careless=False) <= 1


def test_simulated_people_miss_the_temptation_check_about_as_rarely_as_the_papers():
    scale = parse_study(preset_text("gem")).parts["temptation"]
    [trial] = scale.next_step(Context("temptation", "seed"), [])
    place = trial.show["items"].index(scale.attention.text)
    players = (scale.player(draw_persona(str(n)), Random(n)) for n in range(4000))
    missed = sum(player(trial.kind, trial.show)["answers"][place] != 1 for player in players)
    # The paper has 2 of 184.
    assert missed / 4000 == pytest.approx(2 / 184, abs=0.005)
