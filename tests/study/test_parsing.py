import pytest

from cuewave.study.launch import blockers
from cuewave.study.parsing import parse_study
from cuewave.study.problems import StudyRefusal
from cuewave.study.starters import demo_names, demo_text, preset_text

PRESET = preset_text("robot-modified")


@pytest.mark.parametrize(
    ("old", "new", "place", "remedy"),
    [
        ("quiz_attempts = 3", "quiz_atempts = 3", "parts.robot.quiz_atempts", "`quiz_attempts`"),
        ("day = 14", "colour = 1\nday = 14", "waves[3].colour", "Known: day, window_hours"),
        ("day = 14", 'day = "soon"', "waves[3].day", "a whole number"),
        ("day = 14", "day = 2", "waves[3].day", "later than day 3"),
        ('variant = "modified"', 'variant = "new"', "parts.robot.variant", '"standard"'),
        ('currency = "USD"', 'currency = "$"', "pay.currency", '"GBP"'),
        ("bonus = 1.50", "bonus = 1,50", "", "`bonus = 1.50`"),
        ("bonus = 1.50", 'bonus = "1,50"', "parts.robot.bonus", "with a point"),
        ("bonus = 1.50", "bonus = 1.505", "parts.robot.bonus", "2 decimal places"),
        ("base_pay = 4.40", "base_pay = 440", "waves[1].base_pay", "not hundredths"),
        ('title = "The robot factory"', "title = “Robots”", "", "straight ones"),
        ('"robot.accuracy"', '"robot.acuracy"', "rules[6].measure", "It has: accuracy"),
        ('rule_set = "as-run"', 'rule_set = "as run"', "rule_set", "lower-case letters, digits"),
        ('email = ""', 'email = "Lab <a@b.org>"', "contact.email", "one e-mail address"),
        ('"robot.accuracy"', '"accuracy"', "rules[6].measure", "a part and its measure"),
        ("day = 14", 'completion_code = "A B"\nday = 14', "waves[3].completion_code", "4 to 64"),
        ("day = 14", 'sona_url = "b.org"\nday = 14', "waves[3].sona_url", "https://"),
        ('rule_set = "as-run"', 'rule_set = "mine"', "rule_set", "as-printed, as-run"),
        ('"robot", "demo', '"robots", "demo', "waves[1].parts", "no [parts.robots]"),
        ("base_pay = 4.40", "base_pay = 1e40", "waves[1].base_pay", "or less"),
        ("below = 0.1", "below = nan", "rules[5].below", "finite"),
        ("maximum = 100", "maxmum = 100", "parts.demographics.questions[1].maxmum", "`maximum`"),
    ],
)
def test_a_fault_is_refused_with_its_line_its_place_and_the_remedy(old, new, place, remedy):
    text = PRESET.replace(old, new, 1)
    with pytest.raises(StudyRefusal) as refusal:
        parse_study(text)
    [problem] = refusal.value.problems
    assert problem.where == place
    assert remedy in problem.message
    assert new.splitlines()[0] in text.splitlines()[problem.line - 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "required"), ("a = " + "[" * 5000, "nest"), ("#" * 600_000, "longer than 500,000")],
    ids=["empty", "deep", "long"],
)
def test_an_absurd_file_gets_a_sentence(text, cause):
    with pytest.raises(StudyRefusal, match=cause):
        parse_study(text)


@pytest.mark.parametrize("name", ["robot-modified", "robot-standard"])
def test_the_robot_presets_have_four_waves_and_need_only_wording_and_a_contact(name):
    study = parse_study(preset_text(name))
    assert [(wave.day, wave.window_hours) for wave in study.waves] == [
        (0, 48),
        (3, 48),
        (14, 48),
        (28, 48),
    ]
    questionnaires = {
        f"parts.{n}" for n, part in study.parts.items() if part.type == "questionnaire"
    }
    assert {problem.where for problem in blockers(study)} == {
        "contact",
        "parts.consent",
        *questionnaires,
    }


@pytest.mark.parametrize("name", demo_names())
def test_nothing_blocks_a_demo(name):
    assert list(blockers(parse_study(demo_text(name)))) == []


def test_more_waves_than_there_are_symbols_for_block_the_launch():
    fifth = '[[waves]]\nday = 60\nparts = ["consent", "robot"]\n\n[parts.consent]'
    text = PRESET.replace("[parts.consent]", fifth)
    assert not any("unseen symbols" in problem.message for problem in blockers(parse_study(text)))
    study = parse_study(text.replace('symbols = "abstract"', ""))
    assert any("unseen symbols for 4" in problem.message for problem in blockers(study))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"robot", "demographics"', '"demographics"', "would judge nobody"),
        ("below = 0.55", "below = 55", "write 0.55 for 55%"),
    ],
)
def test_a_rule_that_would_judge_nobody_or_fail_everybody_is_refused(old, new, cause):
    with pytest.raises(StudyRefusal, match=cause):
        parse_study(PRESET.replace(old, new))
