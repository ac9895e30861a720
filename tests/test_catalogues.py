"""Every word for participants is marked, and Dutch and German have each one."""

import ast
import re

import pytest
from jinja2 import Environment, nodes

from cuewave.core.catalogues import sentences_in, translations_in
from cuewave.core.language import PLACEHOLDER
from cuewave.study.languages import shipped_languages
from cuewave.study.parsing import read_study
from cuewave.study.sentences import known_sentences, wording_of
from cuewave.study.starters import preset_names, preset_text
from tests.support.catalogues import OURS, ROOT, files

MARKS = ("_", "N_", "ngettext")
each_task = pytest.mark.parametrize("task", OURS, ids=lambda task: task.name)


@each_task
def test_the_catalogues_are_what_the_code_declares(task):
    stale = [path.name for path, text in files(task) if path.read_text("utf-8") != text]
    assert not stale, "run: python -m tests.support.catalogues"


@each_task
@pytest.mark.parametrize("code", ["nl", "de"])
def test_each_sentence_is_translated_with_its_placeholders_and_bold(task, code):
    assert code in shipped_languages()
    assert "not checked by a native speaker" in (task.locales / f"{code}.po").read_text("utf-8")
    translations = translations_in(task.locales, code)
    assert sentences_in(task.locales).keys() - translations.keys() == set()
    for english, text in translations.items():
        for form in [text] if isinstance(text, str) else text:
            assert sorted(PLACEHOLDER.findall(form)) == sorted(PLACEHOLDER.findall(english))
            assert [form.count(mark) for mark in ("**", "\n")] == [
                english.count(mark) for mark in ("**", "\n")
            ], form
        # Only one catalogue's can be shown.
        assert all(translations_in(t.locales, code).get(english, text) == text for t in OURS)


@pytest.mark.parametrize("preset", preset_names())
def test_a_presets_wording_and_defaults_are_all_in_the_catalogues(preset):
    wording = wording_of(read_study(preset_text(preset)))
    assert [text for _, text in wording if text.strip() and text not in known_sentences()] == []


def unmarked_in_template(source):
    tree = Environment().parse(source)
    markup = " ".join(data.data for data in tree.find_all(nodes.TemplateData))
    calls = (call for call in tree.find_all(nodes.Call) if getattr(call.node, "name", "") in MARKS)
    marked = {id(argument) for call in calls for argument in call.args}
    strings = (each.value for each in tree.find_all(nodes.Const) if id(each) not in marked)
    return [
        *re.findall(r"[A-Za-z]{2,}", re.sub(r"<[^>]*>|data-[\w-]+=", "", markup)),
        *re.findall(r'(?:aria-label|title|alt|placeholder)="\s*([A-Za-z][^"]*)', markup),
        *(each for each in strings if isinstance(each, str) and _is_prose(each)),
    ]


def _is_prose(text):
    return bool(re.match(r" ?[A-Z][a-z]+([ .,:!?]|$)", text))


_KEYS = {"Enter", "Home", "End", "Escape", "Tab", "Space"}


_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|(?P<call>\w*)\(|\)|(?P<quote>["'`])(?P<text>(?:\\.|[^\\])*?)(?P=quote)""",
    re.DOTALL,
)


def unmarked_in_script(source):
    """An error's message is for the researcher, unless it is marked."""
    calls = []
    for token in _TOKEN.finditer(source):
        if token["call"] is not None:
            calls.append(token["call"])
        elif token[0] == ")":
            del calls[-1:]
        elif text := token["text"]:
            excused = {*MARKS, "Error", "recordError"}.intersection(calls) or text in _KEYS
            is_filled_in_first = calls and calls[-1] in MARKS and "${" in text
            if is_filled_in_first or (_is_prose(text) and not excused):
                yield text


_SHOWN = re.compile(r"pages?|pause|form_page|\w+Show|BadLink|Preview|Handback|Stop")


def unmarked_in_python(source):
    tree = ast.parse(source)
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        name = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
        if name in MARKS and isinstance(call.args[0], ast.JoinedStr | ast.BinOp):
            yield ast.unparse(call)
        elif _SHOWN.fullmatch(name):
            yield from _prose_in(call)
            for argument in (node for node in ast.walk(call) if isinstance(node, ast.Name)):
                for value in _assigned(tree, argument.id):
                    yield from _prose_in(value)


def _assigned(tree, name):
    for node in (node for node in ast.walk(tree) if isinstance(node, ast.Assign)):
        if any(getattr(each, "id", None) == name for each in ast.walk(node.targets[0])):
            yield node.value


def _prose_in(node):
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and _is_prose(node.value):
        yield node.value
    elif not (isinstance(node, ast.Call) and getattr(node.func, "id", "") in MARKS):
        for child in ast.iter_child_nodes(node):
            yield from _prose_in(child)


def test_the_guards_see_unmarked_words():
    assert unmarked_in_template('<p title="Tip">{{ _("Yes") }} or {{ "No" if a }}</p>') == [
        *("or", "Tip", "No")
    ]
    script = 'button(_("Next")); button("Back"); _(`Page ${n}`); throw new Error("No plugin")'
    assert [*unmarked_in_script(script)] == ["Back", "Page ${n}"]
    assert [*unmarked_in_python('page(_("Rest"), f"Wait {n}")\n_(f"{n}")')] == [
        *("Wait ", "_(f'{n}')")
    ]
    assert [*unmarked_in_python('a, b, c = _("Stop"), "Rest", 1\npause(b)')] == ["Rest"]


def _read(*patterns):
    paths = (path for pattern in patterns for path in sorted(ROOT.glob(pattern)))
    return {path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in paths}


# For researchers; generated from marked Python; and an own experiment's errors, for its author.
_IN_ENGLISH = re.compile(r"demo\.html|wire\.ts|plugins/custom/(bridge/|abilities/|hosting|saves)")


@pytest.mark.parametrize(
    ("find", "patterns"),
    [
        (unmarked_in_template, ["templates/participant/*"]),
        (
            unmarked_in_script,
            [f"static/src/{top}/**/*.ts" for top in ("runner", "timing", "plugins")],
        ),
        (
            unmarked_in_python,
            [f"app/cuewave/{top}/**/*.py" for top in ("parts", "platforms", "conduct")],
        ),
    ],
    ids=["templates", "scripts", "python"],
)
def test_no_word_for_participants_is_unmarked(find, patterns):
    sources = {
        path: text for path, text in _read(*patterns).items() if not _IN_ENGLISH.search(path)
    }
    assert len(sources) > 5
    assert {path: found for path, text in sources.items() if (found := [*find(text)])} == {}
