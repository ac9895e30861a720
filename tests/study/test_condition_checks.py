from decimal import Decimal

import pytest

from cuewave.study.condition_checks import futile_conditions, rules_that_never_fail
from cuewave.study.condition_words import conditions_in_words
from cuewave.study.frozen import design_changes
from cuewave.study.launch import cost
from cuewave.study.parsing import parse_study
from cuewave.study.problems import StudyRefusal, with_lines

STUDY = """title = "Conditions"
counterbalance.order = ["before", "after"]
groups.anxious.when = { measure = "gad.total", at_least = 4 }
groups.calm.when = CALM
[[waves]]
day = 0
base_pay = 1
parts = ["consent", "gad", "about", ["extra", "mood"], "last"]
[[waves]]
day = 7
base_pay = 2
parts = ["late"]
when = WAVE
[parts.consent]
type = "consent"
when = CONSENT
[parts.gad]
type = "questionnaire"
title = "Worry"
options = ["No", "Some", "Much"]
items = ["Nervous", "Restless", "Afraid"]
subscales.total = [1, 2, 3]
[parts.about]
type = "form"
title = "You"
[[parts.about.questions]]
name = "smokes"
label = "Do you smoke?"
type = "choice"
options = ["Never", "Weekly", "Daily"]
[[parts.about.questions]]
name = "count"
label = "How many?"
type = "number"
minimum = 1
when = COUNT
[parts.extra]
type = "mood"
when = EXTRA
[parts.mood]
type = "mood"
when = MOOD
[parts.last]
type = "mood"
when = LAST
[parts.late]
type = "mood"
when = LATE
[[rules]]
name = "odd"
days = [0]
when = RULE
"""
USUAL = {
    "CALM": '{ measure = "gad.total", at_most = 2 }',
    "COUNT": '{ answer = "about.smokes", is = "daily" }',
    "MOOD": '{ group = "anxious" }',
    "RULE": '{ answer = "about.count", above = 80 }',
}
HIGH, LOW = '{ measure = "gad.total", above = 4 }', '{ measure = "gad.total", below = 4 }'


def study(**whens):
    text = STUDY
    for key, when in (USUAL | whens).items():
        text = text.replace(f"= {key}\n", f"= {when}\n")
    lines = text.splitlines()
    return "\n".join("#" if line.split()[-1].isupper() else line for line in lines)


def line_of(key):
    return next(n for n, line in enumerate(STUDY.splitlines(), 1) if line.endswith(key))


def findings(text):
    return with_lines(list(futile_conditions(parse_study(text))), text)


@pytest.mark.parametrize(
    ("when", "complaint"),
    [
        ('{ group = "sad" }', 'no group "sad". Known: anxious, calm'),
        ('{ level = "side", is = "left" }', 'no factor "side"'),
        ('{ level = "order", is = "during" }', 'no level "during". Known: before, after'),
        ('{ measure = "phq.total", above = 1 }', 'no part "phq"'),
        ('{ measure = "gad.sum", above = 1 }', "no such measure. It has: total"),
        ('{ measure = "gad.total", above = 1, day = 3 }', "no wave is on day 3"),
        ('{ measure = "about.smokes", is = "Daily" }', 'test it as answer = "about.smokes"'),
        ('{ answer = "gad.4", above = 1 }', "It has: 1, 2, 3"),
        ('{ answer = "gad.1", is = 3 }', '0 "No"; 1 "Some"; 2 "Much"'),
        ('{ any = [{ answer = "about.smokes", is = "Often" }] }', '"Often" does not name one'),
        ('{ answer = "about.smokes", above = 1 }', "no order"),
        ('{ answer = "about.count", is = "many" }', "leave out the quotes"),
        ('{ answer = "about.count", iss = 3 }', "Did you mean `is`?"),
    ],
)
def test_a_name_that_is_not_there_is_refused_with_its_line(when, complaint):
    with pytest.raises(StudyRefusal) as refused:
        parse_study(study(LAST=when))
    (problem,) = refused.value.problems
    assert complaint in problem.message
    assert problem.line == line_of("LAST")


@pytest.mark.parametrize(
    ("key", "when", "complaint"),
    [
        ("LAST", '{ measure = "gad.total", above = 6 }', "runs from 0 up to 6"),
        ("LAST", '{ answer = "gad.1", above = 0, below = 1 }', "runs from 0 up to 2"),
        ("LAST", '{ answer = "about.count", below = 1 }', "runs from 1,"),
        ("LAST", f"{{ all = [{HIGH}, {LOW}] }}", "all of these at once"),
        ("LAST", f'{{ all = [{HIGH}, {{ group = "calm" }}] }}', "all of these at once"),
        ("LAST", f'{{ any = [{HIGH}, {{ answer = "gad.1", above = 2 }}] }}', "never hold"),
        ("LAST", f'{{ all = [{LOW}, {{ measure = "mood.value", above = 0 }}] }}', "at once"),
        (
            "RULE",
            '{ all = [{ answer = "about.smokes", is = 1 }, { answer = "about.count", is = 5 }] }',
            "at once",
        ),
        ("CALM", '{ measure = "gad.total", above = 5 }', "fits an earlier one"),
        ("CALM", '{ group = "anxious" }', "Nobody has a group yet"),
        ("CONSENT", '{ group = "anxious" }', "Nobody has a group yet"),
        ("EXTRA", '{ measure = "last.value", above = 0 }', "last is not over yet"),
        ("EXTRA", '{ measure = "mood.value", above = 0 }', "mood is shuffled with this part"),
        ("LAST", '{ measure = "late.value", above = 0 }', "not been asked by day 0"),
        ("LATE", '{ measure = "gad.total", above = 0, day = 7 }', "Day 7 does not give"),
        ("WAVE", '{ measure = "late.value", above = 0 }', "not been asked before day 7"),
        ("RULE", '{ measure = "late.value", above = 0 }', "not been asked by day 0"),
        ("COUNT", '{ answer = "about.count", above = 3 }', "not above this question"),
    ],
)
def test_a_futile_condition_is_found_with_its_line(key, when, complaint):
    problem = findings(study(**{key: when}))[0]
    assert complaint in problem.message
    assert problem.line == line_of(key)


@pytest.mark.parametrize(
    "when",
    [
        '{ measure = "gad.total", at_least = 6 }',
        '{ measure = "gad.total", above = 4, below = 5 }',
        f'{{ all = [{HIGH}, {{ measure = "mood.value", above = 0.5 }}] }}',
        f'{{ any = [{LOW}, {{ level = "order", is = "after" }}] }}',
        '{ measure = "*.seconds", below = 3 }',
    ],
)
def test_a_condition_that_can_hold_passes(when):
    assert findings(study(LAST=when, WAVE=when, LATE=when)) == []


def test_a_follow_up_must_have_a_part_for_everyone_that_it_invites():
    (problem,) = findings(study(LATE='{ group = "calm" }'))
    assert "get none of these parts" in problem.message
    (problem, _) = findings(study(LATE='{ group = "calm" }', WAVE=HIGH))
    assert (problem.line, "has that group" in problem.message) == (line_of("LATE"), True)


def test_parts_for_low_and_high_scores_leave_out_someone_whose_score_is_unknown():
    rest = '{ measure = "gad.total", at_most = 4 }'

    def both(**whens):
        text = study(LATE=HIGH, **whens).replace('parts = ["late"]', 'parts = ["late", "other"]')
        return f'{text}\n[parts.other]\ntype = "mood"\nwhen = {rest}'

    def without_groups(text):
        return "\n".join(line for line in text.splitlines() if "group" not in line)

    (problem,) = findings(without_groups(both()))
    assert "a tested value is unknown" in problem.message
    assert findings(without_groups(both(WAVE=f"{{ any = [{HIGH}, {rest}] }}"))) == []


def test_a_rule_must_read_something_of_the_session_that_it_judges():
    (problem,) = findings(study().replace("days = [0]", "days = [7]"))
    assert (problem.line, "judge nobody" in problem.message) == (line_of("RULE"), True)


def test_a_shorthand_rule_that_can_never_fail_is_only_pointed_out():
    text = study() + '\n[[rules]]\nname = "off"\nmeasure = "gad.total"\nabove = 99'
    assert findings(text) == []
    assert list(rules_that_never_fail(parse_study(text))) == [
        "The rule off can never fail: gad.total runs from 0 up to 6, and has no such value."
    ]


def test_the_launch_freezes_an_options_position_and_not_its_wording():
    launched = parse_study(study())
    dutch = study(COUNT='{ answer = "about.smokes", is = "Dagelijks" }')
    assert not list(design_changes(launched, parse_study(dutch.replace("Daily", "Dagelijks"))))
    with pytest.raises(StudyRefusal, match="does not name one option"):
        parse_study(study().replace("Daily", "Dagelijks"))
    other = parse_study(study(COUNT='{ answer = "about.smokes", is = "Weekly" }'))
    (change,) = design_changes(launched, other)
    assert change.where == "parts.about.questions[2].when.is[1]"


def test_length_and_cost_count_only_what_one_person_can_get():
    robot = 'type = "robot"\nwhen = { group = "%s" }'
    text = study(WAVE=HIGH)
    alone = text.replace('type = "mood"\nwhen = { group = "anxious" }', robot % "anxious")
    both = alone.replace('[parts.extra]\ntype = "mood"', "[parts.extra]\n" + robot % "calm")
    both += f'\n[[waves]]\nday = 9\nbase_pay = 3\nparts = ["late"]\nwhen = {LOW}'
    alone, both = parse_study(alone), parse_study(both)
    assert both.whole_minutes(both.waves[0]) <= alone.whole_minutes(alone.waves[0])
    assert both.whole_minutes(both.waves[0]) > both.parts["mood"].minutes()
    # Day 0 with one robot's bonus of 1.50, and the dearer of days 7 and 9.
    assert cost(both).one_person.amounts == {"USD": Decimal("5.50")}


def test_two_robot_tasks_may_not_meet_in_one_session():
    text = study(EXTRA=HIGH).replace('"mood"\nwhen', '"robot"\nwhen')
    with pytest.raises(StudyRefusal, match="one robot task"):
        parse_study(text)


def test_nobody_may_get_a_part_without_the_one_that_it_builds_on():
    def with_ratings(last):
        text = study(EXTRA=HIGH, LAST=last).replace(
            'extra]\ntype = "mood"', 'extra]\ntype = "titration"'
        )
        return text.replace(
            'last]\ntype = "mood"', 'last]\ntype = "reward-ratings"\ntitration = "extra"'
        )

    parse_study(with_ratings('{ measure = "gad.total", at_least = 6 }'))
    with pytest.raises(StudyRefusal, match='without "extra"'):
        parse_study(with_ratings('{ group = "anxious" }'))


def test_a_long_chain_of_waves_is_checked_within_limits():
    when = '{ measure = "late.value", below = 0.5 }'
    waves = "".join(
        f'\n[[waves]]\nday = {day}\nparts = ["late"]\nwhen = {when}' for day in range(8, 200)
    )
    assert findings(study() + waves) == []


def test_each_condition_is_said_in_words():
    last = (
        '{ any = [{ level = "order", is = "after" }, { all = [{ answer = "gad.3", above = 0 }, '
        '{ measure = "gad.total", at_least = 2, at_most = 5, day = 0 }] }] }'
    )
    said = dict(conditions_in_words(parse_study(study(LAST=last))))
    assert said["The part last is given"] == (
        "the person's level of order is after, or (the answer to gad.3 (“Afraid”) is above 0 "
        "(“No”), and gad.total on day 0 is from 2 to 5)"
    )
    assert said["The question about.count is asked"] == (
        "the answer to about.smokes (“Do you smoke?”) is “Daily”"
    )
    assert said["Someone fits the group calm"] == "gad.total is 2 or less"
