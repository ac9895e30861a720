import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from cuewave.tables.cells import cells, csv_bytes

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
