"""An edit says what was wanted, and comments stay with their keys."""

import re
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from cuewave.study.forms import arranging
from cuewave.study.toml_edits import Named, Rows, as_tables, rewritten, same
from cuewave.study.toml_layout import tables_in

TEXT = '''\
# The top.

title = "A # is text here" # beside the title
text = """
[[waves]] is text, and so is a = 1 # with this\\"""""
pay.currency = 'USD'

# Above day 0.
[[waves]] # beside day 0
day = 0
parts = [ # opening
  # Above a.
  "a", # beside a
  "b", # beside b
  # closing
]
# Below day 0.

# Above day 3.
[[waves]]
day = 3
parts = ["a"]

[waves.when] # day 3's own
group = "x"

# Above part a.
[parts.a]
type = "mood"
# blocks = 2
# Above its bonus.
bonus = 1.50 # beside its bonus
scores.one = [1] # beside one
scores.two = [2] # beside two

[parts."b"]
type = "form"
when = { any = [
  { group = "x" }, # beside x
  { group = "y" }, # beside y
] }

[[parts.b.questions]] # first
name = "q"

[[parts.b.questions]] # second
name = "r"
'''
TABLES = as_tables(TEXT)


def comments(text):
    return re.findall(r"# ([\w' =]+)\.?$", text, re.MULTILINE)


def with_part(name, **keys):
    return TABLES | {"parts": TABLES["parts"] | {name: TABLES["parts"][name] | keys}}


def test_the_pieces_are_the_text():
    assert "".join(map(str, tables_in(TEXT))) == TEXT


def test_a_wave_moves_with_its_comments_and_its_inner_table():
    edited = rewritten(TEXT, arranging.swap_waves(TABLES, 0, 3))
    first, second, rest = (TEXT.index(f"\n# Above {x}") for x in ("day 0", "day 3", "part a"))
    moved = TEXT[second:rest].replace("day = 3", "day = 0")
    moved += TEXT[first:second].replace("day = 0", "day = 3")
    assert edited == TEXT[:first] + moved + TEXT[rest:]


def test_what_is_removed_takes_only_its_own_comments():
    def lost(tables):
        return [each for each in comments(TEXT) if each not in comments(rewritten(TEXT, tables))]

    assert lost(arranging.remove_wave(TABLES, 3)) == ["Above day 3", "day 3's own"]
    assert lost(arranging.delete_part(TABLES, "b")) == [
        *("beside b", "beside x", "beside y", "first", "second")
    ]
    no_bonus = {key: each for key, each in TABLES["parts"]["a"].items() if key != "bonus"}
    without = TABLES | {"parts": TABLES["parts"] | {"a": no_bonus}}
    assert lost(without) == ["Above its bonus", "beside its bonus"]


def test_an_item_of_a_list_moves_with_its_comments():
    edited = rewritten(TEXT, arranging.move_part(TABLES, 0, "a", 1))
    a, b = '  # Above a.\n  "a", # beside a\n', '  "b", # beside b\n'
    assert edited == TEXT.replace(a + b, b + a)
    tests = Rows([(1, {"group": "z"})])
    assert '[\n  { group = "z" }, # beside y\n]' in rewritten(
        TEXT, with_part("b", when={"any": tests})
    )


def test_a_renamed_key_keeps_its_comment():
    scores = Named({"first one": [2], "one": [1]}, {"first one": "two"})
    edited = rewritten(TEXT, with_part("a", scores=scores))
    assert 'scores."first one" = [2] # beside two\nscores.one = [1] # beside one\n' in edited


def test_a_new_key_or_table_stands_with_its_kin():
    questions = Rows([(None, {"name": "p"}), (1, {"name": "r"})])
    edited = rewritten(
        TEXT, with_part("b", questions=questions) | {"pay": {"currency": "USD", "most": 3}}
    )
    assert "pay.currency = 'USD'\npay.most = 3\n" in edited
    assert edited.endswith(
        '[[parts.b.questions]]\nname = "p"\n\n[[parts.b.questions]] # second\nname = "r"\n'
    )


KEYS = st.sampled_from(["a", "b", "when", "scores", "one", "é y"])
WORDS = st.text(st.sampled_from("a \"'\\\n\r\t#=[]\x1b\x7fé"), max_size=6)
VALUES = st.recursive(
    st.booleans() | st.integers(-9, 9) | st.just(Decimal("1.50")) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@st.composite
def changed(draw, value):
    if draw(st.integers(0, 5)) == 0 or not isinstance(value, dict | list):
        return draw(VALUES) if draw(st.integers(0, 3)) == 0 else value
    if isinstance(value, list):
        kept = draw(st.permutations(range(len(value))))[draw(st.integers(0, 1)) :]
        return Rows((n, draw(changed(value[n]))) for n in kept)
    kept = {key: draw(changed(each)) for key, each in value.items() if draw(st.integers(0, 7))}
    return kept | draw(st.dictionaries(KEYS, VALUES, max_size=1))


@settings(max_examples=60)
@given(changed(TABLES).filter(lambda tables: isinstance(tables, dict)))
def test_any_change_reads_back_as_it_was_wanted(wanted):
    assert same(as_tables(rewritten(TEXT, wanted)), wanted)


def test_tables_that_were_changed_are_not_given_to_the_next_reader():
    text = "[pay]\namounts = [4.40]\n"
    as_tables(text)["pay"]["amounts"].clear()
    assert as_tables(text) == {"pay": {"amounts": [Decimal("4.40")]}}
