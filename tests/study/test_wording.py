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
@given(st.text("a\"'\\\n\t#[é’", min_size=1).map(str.strip))
def test_consent_text_is_stored_as_typed(text):
    assert pasted({"parts.consent.text": text}).parts["consent"].text == text


def test_each_list_says_which_order_scoring_assumes():
    hints = {each.key: each.hint for each in blanks(STUDY)}
    assert 'scores 0, and is the "false" end' in hints["parts.bisbas.options"]
    assert hints["parts.dass.options"].endswith("is passed by line 4.")
    assert "reward sums lines 5, 6, 7, 8" in hints["parts.bisbas.items"]
