"""The slips that people make in a study file. Each gets its own line, and words that mend it."""

import pickle
import re

import pytest

from cuewave.study import keys
from cuewave.study.parsing import parse_study
from cuewave.study.problems import StudyRefusal

FILE = '''\
title = "Mood"

[recruitment]
platforms = ["prolific"]
capacity = 100

[[waves]]
day = 0
window_hours = 48
base_pay = 3.00
parts = ["consent", "worry"]

[parts.consent]
type = "consent"
text = """
Please read this.
"""

[parts.worry]
type = "questionnaire"
title = "Worry"
text = """
How often?
"""
shuffle = true
options = ["Never", "Often"]
items = [
  "I fret",
  "I brood",
]
subscales.total = [1, 2]

[[rules]]
name = "calm"
when = { measure = "worry.total", below = 1 }
'''
PAY, TITLE, SHUFFLE = "base_pay = 3.00", 'title = "Mood"', "shuffle = true"
PARTS, WHEN = 'parts = ["consent", "worry"]', 'when = { measure = "worry.total", below = 1 }'
# What stood there, what was typed, and what must be said of the last line that was typed.
SLIPS = [
    (PAY, "base_pay = $5.00", "no currency sign"),
    (PAY, "base_pay = $5.00 # for an hour", "Write `base_pay = 5.00`"),
    (PAY, "base_pay = 4,50 €", "Write `base_pay = 4.50`"),
    (PAY, "base_pay = 5 USD", "Write `base_pay = 5`"),
    (PAY, 'base_pay = "£5.00"', "Write 5.00"),
    (PAY, "base_pay = 4,50", "a point, not a comma. Write `base_pay = 4.50`"),
    (PAY, "base_pay = .50", "Write `base_pay = 0.50`"),
    (PAY, "base_pay =", "the value is missing"),
    (PAY, "base_pay = -1", "must be 0 or more, but it is -1"),
    (PAY, "base_pay: 3.00", "`base_pay = 3.00`"),
    (PAY, "base_pay <- 3.00", "`base_pay = 3.00`"),
    (PAY, "base pay = 3.00", "`base_pay = 3.00`"),
    (PAY, "base_pay = 3.00;", "Write `base_pay = 3.00`"),
    (PAY, "base_pay\N{NO-BREAK SPACE}= 3.00", "no-break space"),
    (PAY, "basepay = 3.00", "Did you mean `base_pay`?"),
    (PAY, "Base_Pay = 3.00", "Did you mean `base_pay`?"),
    (PAY, f"{PAY}\nbase_pay = 4.00", "`base_pay` is set twice, here and on line 10"),
    (PAY, f"{PAY}\nday = 7", "put [[waves]] above it"),
    (PAY, 'currency = "GBP"', "It belongs to [pay]"),
    (PAY, 'language = "nl"', "Move it to the top of the file"),
    (PAY, "// three dollars", "a comment begins with #"),
    (PAY, "Ask Ann about this", "If it is a note, begin it with #"),
    ("capacity = 100", "capacity = 1,000", "`capacity = 1000` or `capacity = 1.000`"),
    ("capacity = 100", "capacity = 10.5", "must be a whole number, but it is 10.5"),
    ("capacity = 100", "capacity = true", "must be a whole number, but it is true"),
    ("capacity = 100", "capacity = lots", "takes a whole number"),
    ("capacity = 100", "capacity = None", "take the key out"),
    ("window_hours = 48", "window_hours = 48 hours", "Write `window_hours = 48`"),
    (SHUFFLE, "shuffle = True", "Write `shuffle = true`"),
    (SHUFFLE, "shuffle = FALSE", "Write `shuffle = false`"),
    (SHUFFLE, "shuffle = yes", "Write `shuffle = true`"),
    (SHUFFLE, 'shuffle = "sometimes"', 'must be true or false, but it is "sometimes"'),
    (SHUFFLE, 'required = "ask again"', 'must be true, false or "ask-again"'),
    (SHUFFLE, "reversed = 1, 2", "Write `reversed = [1, 2]`"),
    (SHUFFLE, "reversed = c(1, 2)", "Write `reversed = [1, 2]`"),
    (SHUFFLE, "reversed = 1-3", "Write `reversed = [1, 2, 3]`"),
    (SHUFFLE, "reversed = 2", "square brackets: [2]"),
    (SHUFFLE, "reversed = [1 2]", "a comma is missing"),
    (SHUFFLE, "item_required = { two = false }", "must go by a whole number"),
    (TITLE, "title = “Mood”", "straight ones"),
    (TITLE, 'title = "Mood”', "straight ones"),
    (TITLE, "title = Yes", 'Write `title = "Yes"`'),
    (TITLE, "title = 3 moods", 'Write `title = "3 moods"`'),
    (TITLE, "title = 2024", 'Put it in quotes: "2024"'),
    (TITLE, 'title = "Mood', "never closed"),
    (TITLE, "title = 'Mood", "never closed"),
    (TITLE, 'title = "The "mood" study"', "a quote inside the text"),
    (TITLE, "title = 'Ann's study'", "a quote inside the text"),
    (TITLE, 'title = "C:\\Users"', "a backslash"),
    (TITLE, 'title = ""', "can't be empty"),
    (TITLE, 'tilte = "Mood"', "Did you mean `title`?"),
    ('platforms = ["prolific"]', 'platforms = "prolific"', 'square brackets: ["prolific"]'),
    ('platforms = ["prolific"]', 'platforms = ["Prolific"]', 'Did you mean "prolific"?'),
    ('platforms = ["prolific"]', "platforms = [prolific]", 'Write `"prolific"`'),
    (PARTS, 'parts = ["consent", "worry"', "a [ that opens here is never closed"),
    (PARTS, 'parts = ["consent", ["worry"],', "a [ that opens here is never closed"),
    (PARTS, 'parts = ["consent", “worry”]', "straight ones"),
    (PARTS, 'parts = ["consent" "worry"]', "a comma is missing"),
    (PARTS, 'parts = ["consent", "worry"]]', 'Write `parts = ["consent", "worry"]`'),
    (PARTS, 'parts = ["consent", ["worry", 3]]', "must be text, but it is 3"),
    (PARTS, 'parts = ["Consent", "worry"]', "lower-case letters"),
    ('  "I fret",', '  "I fret"', "a comma is missing"),
    ('items = [\n  "I fret",\n  "I brood",\n]', 'items = ["I fret",', "never closed"),
    ('text = """\nPlease read this.\n"""', 'text = """Please read this.', 'with """ is never'),
    ('text = """\nHow often?\n"""', 'text = """How often?', 'with """ is never'),
    ("[recruitment]", "[recruitment", "`[recruitment]`"),
    ("[recruitment]", "[[recruitment]]", "in single brackets"),
    ("[recruitment]", "[recruitement]", "Did you mean `recruitment`?"),
    ("[[waves]]", "[[waves]", "`[[waves]]`"),
    ("[[waves]]", "[waves]", "in double brackets"),
    ("[parts.worry]", "[parts.my worry]", "`[parts.my-worry]`"),
    ("[parts.worry]", "[parts.consent]", "is there twice, here and on line 13"),
    ('type = "questionnaire"', 'type = "questionaire"', 'did you mean "questionnaire"?'),
    (WHEN, WHEN.replace("1 }", "0,5 }"), "Write `0.5`"),
    (WHEN, WHEN.replace("1 }", "55% }"), "Write `0.55`"),
    (WHEN, WHEN.replace(" }", ""), "}"),
    (WHEN, WHEN.replace(" }", ", }"), "take out the comma"),
    (WHEN, WHEN.replace(" = 1", ": 1"), "write key = value"),
    (WHEN, 'when = "worry.total < 1"', "write a condition in braces"),
]
JARGON = re.compile(r"Input should|valid |Expected|Invalid|string|integer|boolean|array|Decimal\b")


def problems_of(text):
    with pytest.raises(StudyRefusal) as refusal:
        parse_study(text)
    return refusal.value.problems


@pytest.mark.parametrize(("old", "new", "words"), SLIPS, ids=[new for _, new, _ in SLIPS])
def test_a_slip_is_named_at_its_line_in_plain_words(old, new, words):
    line = FILE[: FILE.index(old)].count("\n") + 1 + new.count("\n")
    for ending in ("\n", "\r\n"):
        [problem] = problems_of(FILE.replace(old, new, 1).replace("\n", ending))
        assert (problem.line, words in problem.message) == (line, True), problem
        assert not JARGON.search(problem.message)


def test_several_slips_are_all_listed_at_once():
    text = FILE.replace("3.00", "$3").replace("= true", "= Yes").replace('"Mood"', "“Mood”")
    assert [problem.line for problem in problems_of(text)] == [1, 10, 25]


def test_the_problems_can_come_back_from_a_child_process():
    sent = StudyRefusal("No:", problems_of(FILE.replace("3.00", "$3")))
    received = pickle.loads(pickle.dumps(sent))
    assert (str(received), received.problems) == (str(sent), sent.problems)


def test_a_missing_key_says_what_it_is_for():
    [problem] = problems_of(FILE.replace("day = 0\n", ""))
    assert str(problem).startswith("line 7, waves[1].day: this is required, and is missing. ")
    assert "day 0" in problem.message


def test_no_single_keystroke_gets_a_crash_or_jargon():
    parse_study(FILE)
    typed = "\"'[]{}=,.#\n\\ \x0b$"
    for at in range(len(FILE)):
        for text in (
            FILE[:at] + FILE[at + 1 :],
            FILE[:at] + typed[at % len(typed)] + FILE[at:],
            FILE[:at],
        ):
            try:
                parse_study(text)
            except StudyRefusal as refusal:
                assert refusal.problems
                assert not JARGON.search(str(refusal)), text


def test_every_key_says_what_it_means_in_a_whole_sentence():
    for table in keys.key_help()["tables"]:
        for key, about in table["keys"].items():
            assert re.fullmatch(r"[A-Z`].{15,}[.]", about["meaning"]), (table["heading"], key)
            assert about["takes"]
