import pytest

from cuewave.parts.titration.reward_ratings import RewardRatings
from tests.parts.gem.walk import gem_context, walk

PART = RewardRatings(type="reward-ratings")


def worded(reward):
    return f"{reward['money']} {reward['when']}"


@pytest.mark.parametrize(("amount", "worst"), [(13, "€12"), (1, "€0"), (28, "€27")])
def test_anchors_lie_just_outside_the_persons_own_pair(amount, worst):
    trials = PART.next_step(gem_context(amount=amount), [])
    assert {worded(t.show["reward"]) for t in trials} == {f"€{amount} today", "€28 in 120 days"}
    for trial in trials:
        assert list(map(worded, trial.show["anchors"])) == [f"{worst} in 121 days", "€29 today"]


def test_either_reward_can_come_first():
    firsts = {PART.next_step(gem_context(seed), [])[0].key["item"] for seed in range(10)}
    assert firsts == {"immediate", "delayed"}


def test_each_rating_is_kept_under_its_reward():
    def rate(kind, show):
        return {"value": 30 if show["reward"]["delay_days"] else 80, "duration_ms": 2000}

    answers = walk(PART, gem_context(), rate)
    assert PART.measure(gem_context(), answers) == {"immediate": 80, "delayed": 30}
