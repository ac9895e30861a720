"""The task with other numbers than the paper's."""

import json
from collections import Counter, defaultdict
from decimal import Decimal
from hashlib import sha256
from itertools import accumulate, product
from random import Random

import pytest
from pydantic import ValidationError

from cuewave.parts.robot.briefing import QUIZ_KEY, Briefing
from cuewave.parts.robot.run_sheets import run_sheet
from cuewave.parts.robot.schedule import draw_block
from cuewave.study.launch import blockers
from cuewave.study.parsing import parse_study
from cuewave.study.starters import derive, preset_text
from tests.parts.robot.playing import context, play, robot, rows_of

TYPES = ["gw", "ngw", "gal", "ngal"]
BARE = {"practice": False, "quiz_attempts": 0}


@pytest.mark.parametrize(
    ("variant", "released"), [("modified", "7e2c2b5748ae8e23"), ("standard", "b807fd560712f538")]
)
def test_a_seed_gives_the_trials_and_breaks_that_it_gave_in_the_first_release(variant, released):
    digest = sha256()
    for run, (blocks, rounds) in product(range(13), ((2, None), (1, 20))):
        part = robot(variant=variant, blocks=blocks, rounds=rounds, **BARE)
        for answer in play(part, context(run // 5, wave=run + 1, earlier_runs=run)):
            trial = answer.trial
            told = [trial.show, trial.key["row"]] if trial.kind == "robot" else trial.kind
            digest.update(json.dumps(told, sort_keys=True).encode())
    assert digest.hexdigest()[:16] == released


def accepted_settings(variant, count):
    random = Random(variant)
    while count:
        counts = [random.randint(2, 40) for _ in range(random.choice((1, 1, 2, 3, 4)))]
        given = {
            "blocks": random.randint(1, 12),
            "robots_per_block": random.randrange(4, 49, 2),
            "showings": counts,
            "sham_share": random.choice((0, 0.2, round(random.randrange(20) / counts[0], 3))),
            "symbols": random.choice(("abstract", "pictures")),
        }
        try:
            yield robot(variant=variant, **given), given
            count -= 1
        except ValidationError:
            continue


@pytest.mark.parametrize("variant", ["modified", "standard"])
def test_whatever_is_accepted_gives_a_whole_and_balanced_schedule(variant):
    for seed, (part, given) in enumerate(accepted_settings(variant, 80)):
        robots, counts, share = given["robots_per_block"], given["showings"], given["sham_share"]
        at_once = robots if variant == "standard" else 4
        session, symbols, numbers = context(seed, wave=seed % 5 + 1), set(), set()
        for number in range(1, given["blocks"] + 1):
            block, by_robot = draw_block(part, session, number), defaultdict(list)
            assert len(block) == part.block_length == robots * sum(counts) / len(counts)
            for place, showing in enumerate(block):
                by_robot[showing.stimulus].append((place // at_once, showing))
            pairings = Counter((each[0][1].robot, len(each)) for each in by_robot.values())
            assert pairings == Counter([*product(TYPES, counts)] * (robots // 4 // len(counts)))
            for each in by_robot.values():
                rounds, shown = zip(*each, strict=True)
                assert list(rounds) == list(range(rounds[0], rounds[0] + len(shown)))
                assert [one.exposure for one in shown] == list(range(1, len(shown) + 1))
                [(_, *symbol)] = {(one.robot, one.rune_set, one.rune) for one in shown}
                symbols.add(tuple(symbol))
                so_far = list(accumulate(one.sham for one in shown))
                if variant == "standard" or not share:
                    assert so_far[-1] == pytest.approx(share * len(shown), abs=0.02)
                    assert all(abs(shams - share * n) < 1.5 for n, shams in enumerate(so_far, 1))
            numbers |= set(by_robot)
        assert len(symbols) == len(numbers) == robots * given["blocks"]


@pytest.mark.parametrize("batches", [2, 4, 5, 6, 12])
def test_our_own_run_sheets_differ_and_are_mixed_as_the_authors_are(batches):
    sheets = [run_sheet(pair + half, batches) for pair, half in product("123", "ab")]
    assert len({str(sorted(sheet.lanes)) for sheet in sheets}) == 6
    for batch in (batch for sheet in sheets for batch in zip(*sheet.lanes, strict=True)):
        types = Counter(cell.robot for cell in batch)
        assert max(types.values()) <= 2
        assert max(Counter(cell.rank for cell in batch).values()) <= 2
        assert 0 < types["gw"] + types["ngw"] < 4
        assert 0 < types["gw"] + types["gal"] < 4


def test_six_modified_blocks_use_all_six_sheets_and_mislead_as_often_as_set():
    part = robot(blocks=6, sham_share=0.35)
    sessions = [[draw_block(part, context(seed), n) for n in range(1, 7)] for seed in range(20)]
    assert sorted(block[0].runsheet for block in sessions[0]) == [
        "1a",
        "1b",
        "2a",
        "2b",
        "3a",
        "3b",
    ]
    shams = [showing.sham for blocks in sessions for block in blocks for showing in block]
    assert sum(shams) / len(shams) == pytest.approx(0.35, abs=0.015)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"robots_per_block": 10}, "must be a multiple of 4"),
        ({"robots_per_block": 16}, "multiple of 12, but it is 16.* one number or 4"),
        ({"robots_per_block": 4, "showings": 30}, "must be 8 or more"),
        ({"rounds": 31}, "these blocks have 30 rounds"),
        ({"showings": 100}, "these have 1,200"),
        ({"showings": 30, "blocks": 8}, "this has 2,880"),
        ({"blocks": 9}, "108 robots, and there are only 96 pictures"),
        ({"sham_share": 0.5}, "less than 0.5"),
        ({"sham_share": "80%"}, "less than 0.5"),
        ({"sham_share": 20}, 'a share or a percentage: 0.2 or "20%"'),
        ({"sham_share": "20"}, 'a share or a percentage: 0.2 or "20%"'),
        ({"variant": "standard", "showings": [10, 20]}, "is one number"),
        ({"variant": "standard", "sham_share": 0.25}, "0.25 of 30 is 7.5.* 0.233 or 0.267"),
        ({"variant": "standard", "sham_share": 0.0001}, "to 0 or 0.033"),
        ({"variant": "standard", "sham_share": 0.4999}, "to 0.467 (?!or)"),
    ],
)
def test_what_cannot_be_scheduled_is_refused_with_the_reason(given, reason):
    with pytest.raises(ValidationError, match=reason):
        robot(**given)


@pytest.mark.parametrize("typed", [0.333, "0.333", "33.3%", "33.3 %"])
def test_misleading_feedback_is_a_share_or_a_percentage(typed):
    assert robot(sham_share=typed).sham_share == 0.333


def test_breaks_bonus_minutes_and_progress_follow_the_numbers():
    part = robot(variant="standard", blocks=3, robots_per_block=8, showings=25, **BARE)
    answers = play(part, context(), lambda trial: bool(trial.key["row"]["correct"]))
    done = accumulate(answer.trial.table == "robot-trials" for answer in answers)
    pauses = {
        n: a.trial.show for n, a in zip(done, answers, strict=True) if a.trial.kind == "pause"
    }
    assert list(pauses) == [0, 64, 128, 200, 264, 328, 400, 464, 528]
    assert "You will see 600 robots, in 3 blocks." in pauses[0]["text"]
    assert [pauses[n]["title"] for n in (200, 400)] == [f"Block {n} of 3 is done" for n in (1, 2)]
    assert [row["trial"] for row in rows_of(answers)] == list(range(1, 601))
    assert part.awards(context(), answers) == part.largest_awards({})
    first_block = [a for a in answers if a.trial.key.get("row", {}).get("block") == 1]
    assert part.awards(context(), first_block)[0].amount == Decimal("0.50")
    assert part.typical_trials() == pytest.approx(len(answers), rel=0.02)
    assert 600 * 3 / 60 < part.minutes() < 600 * 4 / 60
    assert {len(curve) for curve in part.charts(answers)[0].series.values()} == {25}


@pytest.mark.parametrize("variant", ["modified", "standard"])
@pytest.mark.parametrize(
    ("given", "said", "unsaid"),
    [
        ({}, "now and then", "quite often"),
        ({"sham_share": 0.4}, "quite often", "now and then"),
        ({"sham_share": 0}, "is the same action always right", "don't go by a single result"),
        ({"window_ms": 2500}, "you then have 2.5 seconds", "a little over a second"),
        ({"window_ms": 1000}, "you then have one second", "seconds"),
    ],
)
def test_the_instructions_and_quiz_follow_the_settings(variant, given, said, unsaid):
    briefing = Briefing(robot(variant=variant, **given), context())
    quiz = {question.name: question for question in briefing.quiz()}
    told = " ".join([*(page.text for page in briefing.everything()), quiz["chance"].label]).lower()
    assert said in told
    assert unsaid not in told
    assert quiz["chance"].options[QUIZ_KEY["chance"]] == "Yes"


def study_with(waves, **parts):
    text = 'based_on = "robot-modified"\nrules = []\n'
    for day, name in enumerate(waves):
        text += f'[[waves]]\nday = {3 * day}\nparts = ["consent", "{name}"]\n'
    for name, settings in parts.items():
        text += f'[parts.{name}]\ntype = "robot"\n{settings}\n'
    return parse_study(derive(text))


def runs_out(study):
    return any("unseen symbols" in problem.message for problem in blockers(study))


def symbols_met(study):
    met = []
    for run, wave in enumerate(study.waves):
        part = study.parts[wave.part_names[1]]
        session = context(wave=run + 1, earlier_runs=run, parts=study.parts)
        blocks = (draw_block(part, session, n) for n in range(1, part.blocks + 1))
        met += {(showing.rune_set, showing.rune) for block in blocks for showing in block}
    return met


@pytest.mark.parametrize(
    ("settings", "runs", "a_run"),
    [
        ("", 24, 24),
        ("blocks = 4", 12, 48),
        ("blocks = 3", 12, 36),
        ("robots_per_block = 24\nblocks = 3", 8, 72),
        ('symbols = "pictures"\nblocks = 4', 2, 48),
        ('symbols = "pictures"\nvariant = "standard"\nblocks = 3', 8, 12),
    ],
)
def test_the_check_allows_just_the_runs_in_which_nobody_meets_a_symbol_twice(settings, runs, a_run):
    enough, too_many = (study_with(["robot"] * n, robot=settings) for n in (runs, runs + 1))
    assert (runs_out(enough), runs_out(too_many)) == (False, True)
    assert len(set(symbols_met(enough))) == len(set(symbols_met(too_many))) == runs * a_run


def test_runs_of_different_sizes_share_no_symbol():
    small = 'symbols = "abstract"\nvariant = "standard"'
    study = study_with(["robot", "small"] * 6, robot="blocks = 4", small=small)
    assert not runs_out(study)
    assert len(set(symbols_met(study))) == 6 * (48 + 8)
    assert runs_out(study_with(["robot", *["small"] * 12], robot="blocks = 4", small=small))


def test_a_session_that_had_to_repeat_symbols_says_so():
    part = robot(rounds=1, **BARE)
    runs = [context(earlier_runs=n) for n in (3, 4)]
    assert [part.measure(run, play(part, run))["symbols_repeated"] for run in runs] == [0, 1]


@pytest.mark.parametrize("preset", ["robot-modified", "robot-standard", "robot-case-control"])
def test_the_presets_use_abstract_symbols_and_the_papers_numbers(preset):
    study = parse_study(preset_text(preset))
    part = study.parts["robot"]
    assert draw_block(part, context(), 1)[0].rune_set.startswith("abstract")
    [named] = [d for d in part.procedure(study.outline("robot")).departures if "original has" in d]
    assert "abstract symbols" in named


def test_methods_names_each_departure():
    changed = "blocks = 3\nrobots_per_block = 16\nshowings = [10, 14]\nsham_share = 0.25\n"
    changed += 'window_ms = 2000\nrounds = 40\npractice = false\nbonus = 2\nsymbols = "pictures"'
    study = study_with(["robot"], robot=changed)
    departures = study.parts["robot"].procedure(study.outline("robot")).departures
    assert departures[:9] == [
        "Blocks: 3, where the original has 2.",
        "Robots in a block: 16, where the original has 12.",
        "Showings of each robot: 10 or 14, where the original has 8, 10 or 12.",
        "Misleading feedback: 25%, where the original has 20%.",
        "Trials in a session: 480, where the original has 240.",
        "Breaks: 5, where the original has 1.",
        "Response window: 2,000 ms, where the original has 1,300 ms.",
        "Each block stopped after 40 of its 48 rounds, so not every showing took place.",
        "Largest bonus: $2.00, where the original has $1.50.",
    ]
    for words in ("no practice", "pictures of everyday things", "run sheets were cuewave's own"):
        assert words in " ".join(departures)
