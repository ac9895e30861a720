import pytest

from cuewave.parts.base import Answer, Entry, Trial
from cuewave.parts.custom.attempts import UNREADABLE, attempts


def entries(*pieces, tab=1):
    """Each is a row's place, the piece's number and its text."""
    return [
        Entry(tab, number, {"start": 1, "row": row, "piece": piece, "text": text})
        for number, (row, piece, text) in enumerate(pieces)
    ]


def test_a_row_sent_again_replaces_its_earlier_copy_only_if_it_is_whole():
    sent = entries(
        *[(0, 0, '{"a":1}'), (1, 0, '{"a":2}')],
        *[(0, 0, '{"a"'), (0, 1, ":3}"), (1, 0, '{"a":4,"b')],
    )
    assert attempts(sent, None)[0].rows == {0: {"a": 3}, 1: {"a": 2}}


def test_a_row_with_a_piece_missing_is_not_read_as_a_shorter_one():
    (attempt,) = attempts(entries((0, 0, '{"a":"x'), (0, 2, 'z"}')), None)
    assert list(attempt.rows[0]) == [UNREADABLE]


@pytest.mark.parametrize("text", ["[1]", "{", '{"a":' + "[" * 300 + "]" * 300 + "}"])
def test_a_row_that_cannot_be_read_is_kept_as_text(text):
    assert attempts(entries((0, 0, text)), None)[0].rows == {0: {UNREADABLE: text}}


def test_an_entry_of_another_shape_is_kept_as_text():
    assert attempts([Entry(1, 0, {"row": -1})], None)[0].rows == {0: {UNREADABLE: "{'row': -1}"}}


def test_the_attempt_that_ended_the_part_counts_though_a_later_one_began():
    sent = entries((0, 0, "{}")) + entries((0, 0, "{}"), tab=2)
    answer = Answer(Trial("custom", {}), {"start": 1, "ending": "finished"}, [], tab=1)
    found = [(each.ending, each.counts) for each in attempts(sent, answer)]
    assert found == [("finished", True), ("unfinished", False)]
