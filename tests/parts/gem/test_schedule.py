from collections import Counter
from itertools import groupby, pairwise
from random import Random
from statistics import fmean

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from cuewave.parts.gem import schedule
from cuewave.parts.gem.cast import Cast
from tests.parts.gem.walk import gem_context, gem_task

TASK = gem_task()
seeds = st.integers(0, 2**64)


def issue(seed, task=TASK):
    context = gem_context(seed)
    return schedule.task(task, context, Cast.draw(task, context))


def gems(trials):
    return [trial for trial in trials if trial.kind == "gem"]


def places(trials, kind):
    """How many gem trials come before each trial of this kind."""
    return [len(gems(trials[:index])) for index, trial in enumerate(trials) if trial.kind == kind]


def longest_run(trials):
    return max(len(list(run)) for _, run in groupby(trial.show["gem"] for trial in gems(trials)))


@given(seeds)
def test_four_gems_come_fifty_times_each_and_never_three_running(seed):
    trials = gems(issue(seed))
    counts = Counter((t.show["gem"], t.key["action"], t.show["reward"]) for t in trials)
    assert list(counts.values()) == [50] * 4
    assert len({gem for gem, *_ in counts}) == len({tuple(rest) for _, *rest in counts}) == 4
    assert longest_run(trials) <= 2


@given(seeds)
def test_four_blocks_of_fifty_are_parted_by_twenty_second_breaks(seed):
    trials = issue(seed)
    numbers = [(trial.key["block"], trial.key["trial"]) for trial in gems(trials)]
    assert numbers == [(n // 50 + 1, n + 1) for n in range(200)]
    assert places(trials, "pause") == [50, 100, 150]
    for before, trial in pairwise(trials):
        if trial.kind == "pause":
            assert (before.kind, trial.show["seconds"]) == ("gem-query", 20)


@given(seeds)
def test_each_gem_is_queried_twice_one_query_after_every_25_trials(seed):
    trials = issue(seed)
    assert places(trials, "gem-query") == list(range(25, 201, 25))
    queries = [trial.show for trial in trials if trial.kind == "gem-query"]
    assert list(Counter(query["gem"] for query in queries).values()) == [2] * 4
    taught = {t.show["gem"]: (t.show["edge"], t.show["money"]) for t in gems(trials)}
    for query in queries:
        assert (query["edge"], query["options"][query["answer"]]["money"]) == taught[query["gem"]]


@given(seeds)
def test_four_attention_checks_are_25_trials_apart_and_never_at_a_query(seed):
    trials = issue(seed)
    after = places(trials, "gem-target")
    assert len(after) == 4
    assert all(later - earlier >= 25 for earlier, later in pairwise(after))
    assert all(place % 25 for place in after)
    for show in (trial.show for trial in trials if trial.kind == "gem-target"):
        assert 1000 <= show["target_ms"] <= 2000
        assert show["window_ms"] == 1500


def test_every_allowed_placement_of_checks_is_equally_likely():
    task = gem_task(
        trials_per_condition=2, blocks=2, query_every=0, attention_checks=2, attention_gap_trials=4
    )
    random = Random(0)
    counts = Counter(tuple(schedule.check_positions(task, random)) for _ in range(3000))
    assert set(counts) == {(1, 5), (1, 6), (1, 7), (2, 6), (2, 7), (3, 7)}
    assert list(counts.values()) == pytest.approx([500] * 6, abs=70)


def test_only_the_fixation_is_jittered():
    shows = [trial.show for seed in range(10) for trial in gems(issue(seed))]
    assert {show["fixation_ms"] for show in shows} == set(range(600, 801))
    assert {(show["cue_ms"], show["feedback_ms"]) for show in shows} == {(600, 1700)}


def test_a_fifth_of_feedback_misleads_in_every_condition():
    trials = [trial for seed in range(40) for trial in gems(issue(seed))]
    assert all(t.key["sham"] == (t.show["rewarded"] != t.key["action"]) for t in trials)
    for gem in {trial.show["gem"] for trial in trials}:
        shams = [trial.key["sham"] for trial in trials if trial.show["gem"] == gem]
        assert fmean(shams) == pytest.approx(0.2, abs=0.03)


def test_the_seed_alone_decides_the_schedule():
    assert issue(1) == issue(1) != issue(2)


@settings(max_examples=60)
@given(
    seeds,
    st.fixed_dictionaries(
        {
            "trials_per_condition": st.integers(1, 40),
            "blocks": st.sampled_from([1, 2, 4]),
            "max_repeats": st.integers(1, 3),
            "query_every": st.integers(0, 30),
            "attention_checks": st.integers(0, 3),
            "attention_gap_trials": st.integers(1, 25),
        }
    ),
)
def test_any_accepted_settings_give_a_schedule_within_them(seed, chosen):
    try:
        task = gem_task(**chosen)
    except ValidationError:
        assume(False)
    trials = issue(seed, task)
    assert len(gems(trials)) == 4 * task.trials_per_condition
    assert longest_run(trials) <= task.max_repeats
    checks = places(trials, "gem-target")
    assert len(checks) == task.attention_checks
    assert all(b - a >= task.attention_gap_trials for a, b in pairwise(checks))
    assert not set(checks) & {*places(trials, "gem-query"), *places(trials, "pause")}


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ({"blocks": 3}, "200 trials can't be divided into 3 blocks"),
        ({"trials_per_condition": 10}, "no room for 4 attention checks"),
        ({"query_every": 1}, "no room for 4 attention checks"),
        ({"fixation_ms": [800, 600]}, r"fixation_ms must be \[shortest, longest\]"),
        ({"target_ms": [1, 2]}, "from 100 to 10000"),
        ({"sham_probability": 20}, "a share or a percentage"),
    ],
)
def test_settings_that_cannot_be_scheduled_are_refused(chosen, message):
    with pytest.raises(ValidationError, match=message):
        gem_task(**chosen)
