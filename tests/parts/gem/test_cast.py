import re
from collections import Counter
from pathlib import Path

import pytest

from cuewave.parts.gem.cast import GEM_SETS, PRACTICE_GEM, Cast
from tests.parts.gem.walk import gem_context, gem_task, rows_of, walk

SHAPES = Path(__file__).parents[3] / "static/src/plugins/gem/shapes.ts"


def test_every_gem_is_equally_likely_in_every_condition():
    casts = (Cast.draw(gem_task(), gem_context(seed)) for seed in range(800))
    counts = Counter(pair for cast in casts for pair in enumerate(cast.gems))
    assert list(counts.values()) == pytest.approx([200] * 16, abs=45)


@pytest.mark.parametrize(("edge", "other"), [("orange", "blue"), ("blue", "orange")])
def test_the_cell_decides_which_edge_means_today(edge, other):
    answers = walk(gem_task(), gem_context(edge=edge, amount=9))
    rows = rows_of(answers, "gem-trials")
    assert {(row["reward"], row["edge"], row["amount"], row["delay_days"]) for row in rows} == {
        ("immediate", edge, 9, 0),
        ("delayed", other, 28, 120),
    }
    titles = [page["title"] for page in answers[4].trial.show["pages"]]
    assert f"{edge.title()} edge: €9 today" in titles
    assert f"{other.title()} edge: €28 in 120 days" in titles


@pytest.mark.parametrize(("gem_sets", "first_sets"), [("in-order", 1), ("shuffled", 6)])
def test_six_visits_bring_unseen_gems(gem_sets, first_sets):
    task, firsts = gem_task(gem_sets=gem_sets), set()
    for seed in range(40):
        casts = [Cast.draw(task, gem_context(seed, earlier_runs=n, wave=n + 1)) for n in range(6)]
        assert len({gem for cast in casts for gem in cast.gems} - {PRACTICE_GEM}) == 24
        firsts.add(frozenset(casts[0].gems))
    assert len(firsts) == first_sets


def test_a_run_keeps_its_gems_and_amount_whatever_changes_around_it():
    task = gem_task()
    answers = walk(task, gem_context(), until=lambda trial: "Ready" in trial.show.get("title", ""))
    changed = gem_context(amount=5, edge="blue", earlier_runs=3)
    assert task.next_step(changed, answers) == task.next_step(gem_context(), answers)


def test_every_gem_has_a_drawing_and_no_set_repeats_a_colour():
    colours = dict(re.findall(r"^  (\w+): \[.*, ([A-Z]+)\],$", SHAPES.read_text("utf-8"), re.M))
    assert set(colours) == {PRACTICE_GEM, *(gem for gems in GEM_SETS for gem in gems)}
    for gems in GEM_SETS:
        assert len({colours[gem] for gem in (*gems, PRACTICE_GEM)}) == 5
