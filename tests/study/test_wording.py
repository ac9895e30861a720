import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuewave.errors import Refusal
from cuewave.study.parsing import load_study
from cuewave.study.starters import preset_text
from cuewave.study.wording import blanks, with_wording

TEXT = preset_text("robot-modified")
STUDY = load_study(TEXT)
ITEMS = [f"Item {letter}" for letter in "abcdefg"]


def pasted(typed):
    return load_study(with_wording(TEXT, STUDY, typed))


def test_nothing_typed_changes_nothing():
    assert with_wording(TEXT, STUDY, {}) == TEXT


@pytest.mark.parametrize(
    "line", ["{1}\n", " {1} \r\n\r\n", "{0}. {1}\r\n", "{0}\t{1}\n", "{0}) {1}\v"]
)
def test_items_pasted_from_a_document_or_spreadsheet_come_out_clean(line):
    typed = "".join(line.format(number, item) for number, item in enumerate(ITEMS, 1))
    assert pasted({"parts.gad7.items": typed}).parts["gad7"].items == ITEMS


def test_a_missing_item_is_refused():
    with pytest.raises(Refusal, match=r"7 lines.*There are 6"):
        pasted({"parts.gad7.items": "\n".join(ITEMS[1:])})


@settings(max_examples=15)
@given(st.text("a\"'\\ #[é’", min_size=1).map(str.strip).filter(bool))
def test_consent_text_is_stored_as_typed(line):
    text = f"{line}\n\n{line}"
    assert pasted({"parts.consent.text": text}).parts["consent"].text == text


def test_each_list_says_which_order_scoring_assumes():
    hints = {each.key: each.hint for each in blanks(STUDY)}
    assert 'scores 0, and is the "false" end' in hints["parts.bisbas.options"]
    assert hints["parts.dass.options"].endswith("is passed by line 4.")
    assert "reward sums lines 5, 6, 7, 8" in hints["parts.bisbas.items"]


@pytest.mark.parametrize("line", ["{}. {}", "{}.{}", "({}) {}", "{}\t{}", "{}: {}", "{} {}"])
def test_items_lose_the_numbers_that_they_had_in_a_longer_scale(line):
    typed = "\n".join(map(line.format, (3, 5, 10, 16, 2, 31, 42), ITEMS))
    assert pasted({"parts.gad7.items": typed}).parts["gad7"].items == ITEMS


def test_a_first_item_copied_without_its_number_does_not_save_the_others():
    typed = "\n".join([ITEMS[0], *(f"{n}. {item}" for n, item in enumerate(ITEMS[1:], 2))])
    assert pasted({"parts.gad7.items": typed}).parts["gad7"].items == ITEMS


@pytest.mark.parametrize(
    "items",
    [
        [f"{n} drinks or more in a day" for n in range(1, 8)],
        [f"{n}.5 hours of sleep will do" for n in range(1, 8)],
        [f"{n}:30 is too early" for n in range(1, 8)],
        [f"{n} - {n + 1} times a week" for n in range(1, 8)],
        ["10 Downing Street is familiar", "1990. A good year", *ITEMS[2:]],
    ],
)
def test_items_that_begin_with_a_number_keep_it(items):
    assert pasted({"parts.gad7.items": "\n".join(items)}).parts["gad7"].items == items


def test_options_keep_their_numbers():
    options = [f"{n}. Option" for n in range(1, 5)]
    assert pasted({"parts.gad7.options": "\n".join(options)}).parts["gad7"].options == options


@pytest.mark.parametrize("conditions", [[], ["You live in Canada.", "You read English."]])
def test_who_may_take_part_is_shown_and_can_be_changed(conditions):
    key = "parts.consent.who_may_take_part"
    assert {each.key: each.value for each in blanks(STUDY)}[key] == "You live in the United States."
    assert pasted({key: "\r\n".join(conditions)}).parts["consent"].who_may_take_part == conditions
