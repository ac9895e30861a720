import csv
import io
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuewave.exports.cells import cells, csv_bytes

AWKWARD = st.lists(st.sampled_from(["null", "]", "[", "é", " ", ",", '"', "\n", "\\"]), max_size=3)
PLAIN = st.sampled_from([None, None, "null", "", "]", "[null", -10, 0.25, "go"])


@given(st.integers(1, 4), st.data())
def test_rows_are_written_exactly_as_the_csv_module_writes_them(width, data):
    cell = data.draw(st.sampled_from([PLAIN, PLAIN | AWKWARD.map("".join)]))
    rows = data.draw(st.lists(st.lists(cell, min_size=width, max_size=width), max_size=4))
    expected = io.StringIO()
    csv.writer(expected).writerows(rows)
    assert csv_bytes(rows) == expected.getvalue().encode()


def test_text_that_could_be_a_formula_is_guarded_and_a_number_is_not():
    values = ["=1+1", "@A1", "-x", "\t=1", "-10", -10, True]
    assert cells(values) == ["'=1+1", "'@A1", "'-x", "'\t=1", "-10", -10, 1]


@pytest.mark.parametrize(
    ("number", "spelling"),
    [(1e-5, "1e-05"), (1.5e-7, "1.5e-07"), (1e16, "1e+16"), (-0.0, "0.0"), (math.nan, "")],
)
def test_a_number_has_one_spelling_whatever_the_other_cells_hold(number, spelling):
    for text, written in (("plain", "plain"), ("a,b", '"a,b"')):
        assert csv_bytes([cells([number, text])]) == f"{spelling},{written}\r\n".encode()


@given(st.floats())
def test_no_number_depends_on_a_comma_in_another_row(number):
    assert csv_bytes([(1, number), ("a,b", 2)]).startswith(csv_bytes([(1, number)]))
