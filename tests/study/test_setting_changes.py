import pytest

from cuewave.study.setting_changes import setting_changes


def waves(*days):
    return "".join(f"[[waves]]\nday = {day}\n" for day in days)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("a = 1 # one", "a = 1 # One", []),
        (waves(0, 7), waves(0, 3, 7), [("wave on day 3", None, "day: 3")]),
        (waves(0, 7), waves(0, 8), [("wave on day 8 › day", "7", "8")]),
        (
            waves(0, 3, 7),
            waves(0, 7, 9),
            [("wave on day 3", "day: 3", None), ("wave on day 9", None, "day: 9")],
        ),
        ("", "[pay]\ncurrency = 'GBP'", [("pay › currency", None, "GBP")]),
        ("q.items = ['a', 'b']", "q.items = ['a', 'c']", [("q › items › 2", "b", "c")]),
        ("q.parts = ['a']", "q.parts = [['a', 'b']]", [("q › parts", "a", "(a, b)")]),
        ("[groups.a]\n[groups.b]", "[groups.b]\n[groups.a]", [("groups › order", "a, b", "b, a")]),
    ],
)
def test_each_changed_setting_is_named_once(before, after, expected):
    assert [(c.where, c.before, c.after) for c in setting_changes(before, after)] == expected
