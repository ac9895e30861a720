"""What `study check` and `study push` say about gem studies."""

import pytest

from cuewave.errors import Refusal
from cuewave.study.launch import blockers
from cuewave.study.parsing import parse_study
from cuewave.study.starters import demo_text, derive, preset_text
from tests.parts.gem.studies import gem_study, waves
from tests.support.studies import filled_in


def blocking(text):
    return [problem.message for problem in blockers(parse_study(filled_in(text)))]


def test_launch_waits_for_the_lotterys_chance_and_an_exchange_rate():
    chance, rate = blocking(preset_text("gem"))
    assert "lottery_chance" in chance
    assert "exchange_rates" in rate
    assert blocking(derive(gem_study())) == []


def test_paying_in_the_prizes_currency_needs_no_rate():
    changes = 'based_on = "gem"\npay.currency = "EUR"\nparts.gem.lottery_chance = 0.01'
    assert blocking(derive(changes)) == []


def test_without_a_lottery_neither_is_needed():
    changes = f'based_on = "gem"\nparts.gem.lottery = false\n{waves(day0=["titration", "gem"])}'
    assert blocking(derive(changes)) == []


@pytest.mark.parametrize(("count", "blocked"), [(6, False), (7, True)])
def test_more_waves_than_sets_of_gems_block_the_launch(count, blocked):
    plan = waves(**{f"day{3 * n}": ["titration", "gem"] for n in range(count)})
    assert any("unseen gems" in text for text in blocking(derive(gem_study(more=plan)))) == blocked


def test_the_task_can_come_early_for_one_cell_and_late_for_another():
    changes = f"""based_on = "gem"
parts.gem.only_when.reward_ratings = "before"
parts.late = {{ type = "gem", only_when.reward_ratings = "after" }}
{waves(day0=["titration", "gem", "temptation", "late"])}"""
    assert "late" in parse_study(derive(changes)).parts_in_use


@pytest.mark.parametrize("name", ["gem-demo", "gem-demo-short"])
def test_the_demos_can_launch_as_they_are(name):
    assert list(blockers(parse_study(demo_text(name)))) == []


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (waves(day0=["gem", "titration"]), '"titration" must come before it in wave 1'),
        (waves(day0=["titration", "gem"], day3=["gem", "titration"]), "before it in wave 2"),
        (waves(day0=[], day3=["titration"], day14=["gem"]), "or be in the first wave"),
        (waves(day0=["titration", "gem"], day3=["lottery"]), '"gem" must come before it in wave 2'),
        (f'parts.again.type = "gem"\n{waves(day0=["titration", "gem", "again"])}', "one gem task"),
        (waves(day0=[["titration", "gem"]]), "shuffl"),
        ('parts.gem.titration = "closing"', 'must name a part of type "titration"'),
        ('parts.lottery.task = "titration"', 'must name a part of type "gem"'),
        ("parts.gem.lottery = false", "so remove this part"),
        ('parts.titration.only_when.reward_ratings = "after"', "has an only_when"),
        ('parts.gem.only_when.reward_ratings = "after"', "the same only_when"),
        ('counterbalance.immediate_edge = ["red", "blue"]', r"under \[counterbalance\]"),
        ("parts.titration.delayed_amount = 20", "delayed_amount must be the same"),
        ('parts.titration2.same_start_as = "titration2"', "must come before it"),
    ],
)
def test_a_study_that_could_strand_someone_is_refused(changes, message):
    with pytest.raises(Refusal, match=message):
        parse_study(derive(f'based_on = "gem"\n{changes}'))
