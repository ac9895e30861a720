from collections import defaultdict
from random import Random
from statistics import fmean

import pytest

from cuewave.parts.base import Persona
from cuewave.parts.gem import schedule
from cuewave.parts.gem.cast import Cast
from tests.parts.gem.walk import gem_context, gem_task, walk

TASK = gem_task()
TABLE_1_MEANS = {"gem_alpha": 0.19, "gem_tau": 7.33, "gem_xi": 0.17, "gem_b": 0.06, "gem_pi": 0.03}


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
