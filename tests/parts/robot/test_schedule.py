from collections import Counter, defaultdict
from functools import partial
from itertools import pairwise

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuewave.parts.robot.schedule import draw_block
from tests.parts.robot.playing import context, play, robot, rows_of
from tests.support.studies import SHARED_DATA, needs_published_data

seeds = st.integers(0, 10**9)
waves = st.integers(1, 4)
TYPES = ["gw", "ngw", "gal", "ngal"]
standard_block = partial(draw_block, robot(variant="standard"))
modified_block = partial(draw_block, robot())


def rounds(block):
    return [block[start : start + 4] for start in range(0, len(block), 4)]


def by_stimulus(block):
    groups = defaultdict(list)
    for showing in block:
        groups[showing.stimulus].append(showing)
    return groups


def session(draw, seed, **more):
    return [draw(context(seed, **more), block) for block in (1, 2)]


@pytest.mark.parametrize("draw", [standard_block, modified_block])
@given(seeds, waves)
def test_a_block_is_thirty_rounds_of_four_different_robots(draw, seed, wave):
    for block in session(draw, seed, wave=wave):
        assert [len({showing.stimulus for showing in each}) for each in rounds(block)] == [4] * 30


@pytest.mark.parametrize("draw", [standard_block, modified_block])
@given(seeds, waves)
def test_each_robot_keeps_one_type_and_a_symbol_of_its_own(draw, seed, wave):
    first, second = session(draw, seed, wave=wave)
    robots = by_stimulus(first + second)
    for showings in robots.values():
        assert len({(showing.robot, showing.rune) for showing in showings}) == 1
        assert [showing.exposure for showing in showings] == list(range(1, len(showings) + 1))
    assert len({showings[0].rune for showings in robots.values()}) == len(robots)


@given(seeds)
def test_standard_blocks_have_one_robot_of_each_type_with_the_published_numbers(seed):
    for offset, block in zip((0, 4), session(standard_block, seed), strict=True):
        expected = {(offset + n, robot): 30 for n, robot in enumerate(TYPES, 1)}
        assert Counter((showing.stimulus, showing.robot) for showing in block) == expected


@given(seeds)
def test_standard_robots_have_one_sham_in_each_run_of_five_drawn_afresh_each_block(seed):
    schedules = []
    for block in session(standard_block, seed):
        shams = [[each.sham for each in robot] for _, robot in sorted(by_stimulus(block).items())]
        assert {sum(robot[n : n + 5]) for robot in shams for n in range(0, 30, 5)} == {1}
        schedules.append(shams)
    assert schedules[0] != schedules[1]


@given(seeds, waves)
def test_modified_blocks_pair_every_type_with_every_exposure_count(seed, wave):
    blocks = session(modified_block, seed, wave=wave)
    pair = {1: 1, 2: 2, 3: 3, 4: 1}[wave]
    assert {block[0].runsheet for block in blocks} == {f"{pair}a", f"{pair}b"}
    for block in blocks:
        found = {n: (each[0].robot, len(each)) for n, each in by_stimulus(block).items()}
        in_order = [(robot, count) for robot in TYPES for count in (8, 10, 12)]
        assert found == dict(enumerate(in_order, 13 if block[0].runsheet[1] == "b" else 1))


@given(seeds, waves)
def test_modified_batches_overlap_and_are_mixed_as_the_sheets_require(seed, wave):
    with_all_types = {"1a": 14, "1b": 10, "2a": 14, "2b": 0, "3a": 22, "3b": 6}
    for block in session(modified_block, seed, wave=wave):
        full = sum(len({showing.robot for showing in each}) == 4 for each in rounds(block))
        assert full == with_all_types[block[0].runsheet]
        lengths = {stimulus: len(each) for stimulus, each in by_stimulus(block).items()}
        entries = [(n // 4 + 1, each) for n, each in enumerate(block) if each.exposure == 1]
        for start, allowed in ((0, {1}), (4, {9, 11, 13}), (8, {19, 21, 23})):
            assert {entry for entry, _ in entries[start : start + 4]} <= allowed
            batch = [showing for _, showing in entries[start : start + 4]]
            types = Counter(showing.robot for showing in batch)
            assert max(types.values()) <= 2
            assert max(Counter(lengths[showing.stimulus] for showing in batch).values()) <= 2
            assert {robot.endswith("w") for robot in types} == {True, False}
            assert {robot.startswith("n") for robot in types} == {True, False}


@needs_published_data
@pytest.mark.parametrize(("wave", "day"), [(1, "day0"), (2, "day3"), (3, "day14")])
def test_each_modified_robot_enters_and_leaves_in_the_rounds_of_the_published_data(wave, day):
    published = pd.read_csv(SHARED_DATA / "robot/modified" / day / "pgng.csv")
    ours = pd.DataFrame(rows_of(play(robot(), context(wave=wave))))

    def spans(trials):
        trials = trials.assign(round=(trials["trial"] - 1) % 120 // 4)
        key = ["runsheet", "stimulus", "robot", "valence", "action", "correct"]
        return trials.groupby(key)["round"].agg(["min", "max"])

    pd.testing.assert_frame_equal(spans(ours), spans(published))


def test_chance_elements_come_at_their_stated_rates():
    sessions = [session(modified_block, seed) for seed in range(300)]
    showings = [showing for blocks in sessions for block in blocks for showing in block]
    repeats = [a.stimulus == b.stimulus for each, _ in sessions for a, b in pairwise(each)]
    assert sum(showing.sham for showing in showings) / len(showings) == pytest.approx(
        0.2, abs=0.006
    )
    assert sum(repeats) / len(repeats) == pytest.approx(0.06, abs=0.01)
    assert 120 < sum(first[0].runsheet == "1a" for first, _ in sessions) < 180
    assert min(Counter(first[0].rune_set for first, _ in sessions).values()) > 50


@pytest.mark.parametrize(
    ("draw", "visits", "a_visit"), [(modified_block, 4, 24), (standard_block, 12, 8)]
)
@settings(max_examples=30)
@given(seeds)
def test_nobody_meets_a_symbol_in_two_sessions(draw, visits, a_visit, seed):
    met = {
        (showing.rune_set, showing.rune)
        for visit in range(visits)
        for block in session(draw, seed, wave=visit + 1, earlier_runs=visit)
        for showing in block
    }
    assert len(met) == visits * a_visit == 96


@pytest.mark.parametrize("variant", ["standard", "modified"])
@settings(max_examples=15)
@given(seeds)
def test_the_better_outcome_comes_exactly_when_right_without_sham_or_wrong_with_it(variant, seed):
    rows = rows_of(play(robot(variant=variant), context(seed)))
    assert [row["trial"] for row in rows] == list(range(1, 241))
    for row in rows:
        better, worse = (10, 1) if row["valence"] == "win" else (-1, -10)
        assert row["accuracy"] == (row["choice"] == (row["action"] == "go"))
        assert row["outcome"] == (better if row["accuracy"] != row["sham"] else worse)


def test_lights_are_fixed_in_the_modified_task_and_tossed_for_in_the_standard():
    def lights(variant, seed):
        rows = rows_of(play(robot(variant=variant, rounds=1, practice=False), context(seed)))
        return tuple(sorted({(row["valence"], row["color"]) for row in rows}))

    assert {lights("modified", n) for n in range(20)} == {(("lose", "red"), ("win", "blue"))}
    assert {lights("standard", n) for n in range(20)} == {
        (("lose", "blue"), ("win", "yellow")),
        (("lose", "yellow"), ("win", "blue")),
    }
