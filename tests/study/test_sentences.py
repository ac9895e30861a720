"""A study's language, its own sentences, and the file in which they are edited."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from cuewave.core.formats import listed, moment, money, percent
from cuewave.core.language import Language, _, ngettext, speaking
from cuewave.errors import Refusal
from cuewave.parts.form import Question
from cuewave.study.frozen import design_changes, reorderings
from cuewave.study.language_notes import language_notes
from cuewave.study.languages import language_of
from cuewave.study.parsing import parse_study
from cuewave.study.sentence_file import (
    changed_sentences,
    read_sentence_file,
    sentence_file,
    with_sentences,
)
from cuewave.study.sentences import for_the_browser, missing_sentences
from cuewave.study.starters import demo_text, preset_text
from tests.support.fieldwork import tiny_study

pytest_plugins = ["tests.support.tasks"]

DAYS = ("in {count} day", "in {count} days")


def study_text(language="en", sentences=""):
    return f'language = "{language}"\n{tiny_study()}\n[sentences]\n{sentences}\n'


def study(language="en", sentences=""):
    return parse_study(study_text(language, sentences))


def preset(language, sentences="", name="robot-modified"):
    return parse_study(f'language = "{language}"\n{preset_text(name)}\n[sentences]\n{sentences}')


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("en", ["€1,234.50", "€28", "1.25%", "3, 14 and 28", "5 March 2026, 09:05 UTC"]),
        ("nl", ["€ 1.234,50", "€ 28", "1,25%", "3, 14 en 28", "5 maart 2026, 09:05 UTC"]),
        ("de", ["1.234,50 €", "28 €", "1,25 %", "3, 14 und 28", "5. März 2026, 09:05 UTC"]),
    ],
)
def test_amounts_lists_and_times_are_written_as_the_language_writes_them(code, expected):
    with speaking(Language(code)):
        amounts = money(Decimal("1234.5"), "EUR"), money(Decimal(28), "EUR", short=True)
        time = moment(datetime(2026, 3, 5, 9, 5, tzinfo=UTC))
        written = [*amounts, percent(0.0125), listed([3, 14, 28]), time]
    assert [each.replace("\N{NO-BREAK SPACE}", " ") for each in written] == expected


def test_a_region_has_its_languages_words_and_an_added_language_its_own_plurals():
    with speaking(language_of("de-CH")):
        assert ngettext(*DAYS, 120) == "in 120 Tagen"
    russian = study("ru", '"in {count} day" = ["{count} день", "{count} дня", "{count} дней"]')
    with speaking(russian.speech):
        shown = [ngettext(*DAYS, count) for count in (1, 3, 11, 21, 122)]
    assert shown == ["1 день", "3 дня", "11 дней", "21 день", "122 дня"]
    assert ngettext(*DAYS, 3) == "in 3 days"


def test_a_sentence_is_never_a_format_string():
    stored = Language("en", {"Open {link}": "{link.__class__} {0} %s {link!r} {link}"})
    with speaking(stored):
        assert _("Open {link}", link="{link}") == "{link.__class__} {0} %s {link!r} {link}"


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('"Begn" = "Start"', 'no such sentence. Did you mean "Begin"?'),
        ('"Open {link}" = "Ga naar {adres}"', "Its placeholders are {link}."),
        ('"Open {link}" = "{link} {link.__class__}"', "Its placeholders are {link}."),
        ('"Open {link}" = "Ga erheen"', "must keep {link}"),
        ('Begin = "Start {"', "It has none."),
        ('Begin = " "', "the text is empty"),
        ('Begin = ["a", "b"]', "has no plural"),
        ('"in {count} day" = "morgen"', "a list of 2, for counts such as [1, 2]. It has 1."),
        ("'in {count} day' = ['a', 'b', 'c']", "It has 3."),
        ('"You are invited to take part in \\"{title}\\"." = "Doe mee"', "must keep {title}"),
    ],
)
def test_a_bad_sentence_is_refused_with_its_line(line, complaint):
    text = study_text("nl", f'Next = "Verder"\n{line}\nBack = "Terug"')
    with pytest.raises(Refusal) as refusal:
        parse_study(text)
    (problem,) = refusal.value.problems
    assert complaint in problem.message
    assert text.splitlines()[problem.line - 1] == line


@pytest.mark.parametrize(
    ("code", "remedy"),
    [
        *(("Dutch", 'write "nl"'), ("nl_NL", 'write "nl-NL"'), ("FR", 'write "fr"')),
        *(("de-ch", 'write "de-CH"'), ("xx", "such as"), ("", "such as"), ("../nl", "such as")),
    ],
)
def test_an_unknown_language_is_refused(code, remedy):
    with pytest.raises(Refusal, match=f"line 1, language: .* is not a language code; .*{remedy}"):
        study(code)


def test_a_launch_freezes_the_language_and_the_order_of_options_but_not_the_sentences():
    launched, mended = preset("nl"), preset("nl", 'Woman = "Vrouw."')
    assert [*design_changes(launched, mended), *reorderings([launched], mended)] == []
    assert [each.where for each in design_changes(launched, preset("de"))] == ["language"]
    swapped = preset("nl", 'Woman = "Man"\nMan = "Vrouw"')
    assert "was number 2" in next(reorderings([launched], swapped)).message


def test_a_presets_options_are_translated_and_a_researchers_own_are_not():
    def shown(*options):
        with speaking(language_of("nl")):
            return Question(name="q", label="?", type="choice", options=options).field().options

    assert shown("Yes", "No", "Soms") == ["Ja", "Nee", "Soms"]
    assert shown("Zacht", "Hard") == ["Zacht", "Hard"]


def test_english_that_is_left_or_asked_about_is_pointed_out():
    assert [*language_notes(preset("en"), launched=False)] == []
    checked, asks = language_notes(preset("de", name="gem"), launched=False)
    assert "German was translated by a language model" in checked
    assert "`parts.eligibility.questions[1].label`" in asks
    demo = parse_study(f'language = "nl"\n{demo_text("robot-demo")}')
    assert any("still in English: `description`" in n for n in language_notes(demo, launched=False))


def test_only_the_sentences_of_its_own_tasks_and_wording_are_asked_of_a_study():
    missing = {each.english for each in missing_sentences(study("fr", 'Begin = "Commencer"'))}
    assert {"Next", "Your bonus"} <= missing
    assert not {"Begin", "The lottery", "Woman"} & missing
    assert "Woman" in {each.english for each in missing_sentences(preset("fr"))}


OWN_TASK = """
from pathlib import Path
from typing import Literal
from cuewave.parts.mood import Mood
from cuewave.parts.task import Task

class Own(Mood):
    type: Literal["own"]

PLAIN = Task("own", parts=(Own,))
TRANSLATED = Task("own", parts=(Own,), locales=Path(__file__).parent)
"""


def test_an_installed_task_may_bring_catalogues_or_none(tmp_path, monkeypatch, reinstall):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "speaking_task.py").write_text(OWN_TASK)
    entries = '#: own.js\nmsgid "odd"\nmsgstr "{}"\n\n#: part.py\nmsgid "{{n}} left"\nmsgstr "{}"\n'
    (tmp_path / "sentences.pot").write_text(entries.format("", ""))
    (tmp_path / "nl.po").write_text(entries.format("oneven", "nog {m}"))
    text = 'title = "Eigen"\nlanguage = "nl"\nparts.own.type = "own"\n'
    text += 'waves = [{ day = 0, parts = ["own"] }]'

    reinstall(("own", "speaking_task:TRANSLATED"))
    assert for_the_browser(parse_study(text))["odd"] == "oneven"
    assert [each.english for each in missing_sentences(parse_study(text))] == ["{n} left"]
    reinstall(("own", "speaking_task:PLAIN"))
    assert missing_sentences(parse_study(text)) == []
    assert "brings no translations" in " ".join(language_notes(parse_study(text), launched=False))


@pytest.mark.parametrize("code", ["en", "nl", "ru"])
def test_an_unedited_file_changes_nothing(code):
    file = study(code, 'Begin = "Los!"')
    edited = read_sentence_file(file, sentence_file(file, "study", 1))
    assert len(edited.texts) > 300
    assert changed_sentences(file, edited.texts) == {}


def test_edits_come_back_into_the_study_file():
    file = study("nl", 'Begin = "Los!" # ours')
    po = sentence_file(file, "study", 1).decode()
    assert "no native speaker" in " ".join(po.replace("#", "").split())
    po = po.replace('"Los!"', '""').replace('"over {count} dag"', '"morgen"')
    po = po.replace("U bent uitgenodigd om", '\\"Kom\\"\\n')
    as_notepad_saves_it = ("\ufeff" + po.replace("\n", "\r\n")).encode()
    changes = changed_sentences(file, read_sentence_file(file, as_notepad_saves_it).texts)
    assert parse_study(with_sentences(study_text("nl", 'Begin = "Los!"'), changes)).sentences == {
        "in {count} day": ["morgen", "over {count} dagen"],
        'You are invited to take part in "{title}".': '"Kom"\n deel te nemen aan ‘{title}’.',
    }


def test_lines_may_end_as_on_an_old_mac():
    edited = read_sentence_file(study("nl"), b'# Ours\rmsgid "Begin"\rmsgstr "Los!"\r')
    assert edited.texts == {"Begin": "Los!"}


_PLURAL = 'msgid "in {count} day"\nmsgid_plural "in {count} days"\nmsgstr[0] "a"\n'


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ('msgid "Begn"\nmsgstr "Start"', r"line 4, .*no such sentence"),
        ('msgid "Open {link}"\nmsgstr "{url}"', r"line 4, .*placeholders are \{link\}"),
        (_PLURAL, r"line 4, .*list of 2.*It has 1"),
        (f'{_PLURAL}msgstr[1] "b"\nmsgstr[2] "c"', r"line [4-8]: .*more plural forms"),
        ('msgid ""\n"Ne"\n"xt"\nmsgstr "Door"', "line 4: this sentence is at line 1 too"),
        ('msgid "Begin"\nmsgstr "Start', "line 5: this is not a line of a .po file"),
        ('msgid "Begin"\nmsgstr “Start”', "line 5: this is not a line of a .po file"),
        ('msgid ""\nmsgstr "Plural-Forms: nplurals=99999999999;"', "line 5: Dutch has nplurals=2"),
        ('msgid ""\nmsgstr "Language: de\\n"', "The file is in German, and the study in Dutch"),
        ('msgid ""\nmsgstr "PO-Revision-Date: soon\\n"', "header can't be read"),
        ('msgid "Begin"\nmsgstr "\udce9"', "line 5: this is not UTF-8"),
        ("#" * 900_000, "over 900 KB"),
    ],
    ids=lambda text: ascii(text[-20:]),
)
def test_a_bad_file_is_refused_with_its_line(entry, complaint):
    content = f'msgid "Next"\nmsgstr "Verder"\n\n{entry}\n'.encode(errors="surrogateescape")
    with pytest.raises(Refusal, match=complaint):
        read_sentence_file(study("nl"), content)
