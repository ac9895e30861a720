"""A study's language, through the server, the messages, the commands and the dashboard."""

import re
from io import BytesIO

import pytest
from click.testing import CliRunner
from sqlalchemy.exc import OperationalError

from cuewave.cli import main
from cuewave.conduct.simulation import simulate
from cuewave.conduct.simulation.people import DESKTOP
from cuewave.conduct.studies.lifecycle import create_study, current_file, launch_study, push_study
from cuewave.errors import Refusal
from cuewave.operations.sentence_edits import save_sentences, sentences_to_edit
from cuewave.study.starters import derive
from tests.support.amendments import amend, confirm, propose
from tests.support.fieldwork import tiny_study
from tests.support.pseudo_language import english_in, in_pseudo_language
from tests.support.servers import environment_for
from tests.support.studies import exported, filled_in, prolific_link, short_robot
from tests.support.visitor import Visitor
from tests.web.admin.researcher import Researcher, words

pytest_plugins = ["tests.support.outside"]


def launch(lab, text, language="en"):
    create_study(lab, "study", f'language = "{language}"\n{text}')
    launch_study(lab, "study")


def test_no_message_listing_or_page_around_a_session_has_english(field, mailbox, prolific):
    field.launch_text(in_pseudo_language(tiny_study())).publish()
    (person,) = field.add_people("ann@example.org")
    field.tick()
    field.finish(person)
    field.finish("P1")
    field.tick(days=3)
    field.tick(hours=36)
    assert (len(mailbox.messages), bool(prolific.messages)) == (3, True)
    said = [f"{each['Subject']} {each.get_content()}" for each in mailbox.messages]
    said += [each["body"] for each in prolific.messages]
    for listing in prolific.studies.values():
        actions = (action for code in listing["completion_codes"] for action in code["actions"])
        said += [listing["name"], words(listing["description"])]
        said += [action.get("return_reason") or "" for action in actions]

    client = field.app.test_client()
    queries = ("", "key=cut", "PROLIFIC_PID=", "PROLIFIC_PID=abcdef12", "day=9&PROLIFIC_PID=P")
    replies = [client.get(f"/s/study?{query}") for query in queries]
    replies += [client.get(f"/s/study/{path}") for path in ("stop", "visit.ics")]
    replies += [client.post(f"/s/study/stop?key={key}") for key in ("cut", person["key"])]
    assert all('<html lang="ru">' in reply.text for reply in replies)
    said += [words(reply.text) for reply in replies]
    calendar = client.get("/s/study/visit.ics?opens=1&closes=2").text.replace("\r\n ", "")
    said += re.findall("^(?:SUMMARY|DESCRIPTION):(.*)", calendar.replace("\\", ""), re.MULTILINE)
    lost, ours = {"token": "x" * 32, "tab": 1}, {"Cuewave-Study": "study"}
    said += [words(client.post("/play/next", json=lost, headers=ours).json["ending"]["html"])]
    said += [client.post("/s/study/enter", json={"device": DESKTOP}).json["error"]]
    assert {text: english_in(text) for text in said if english_in(text)} == {}


def test_without_the_database_or_a_study_the_language_is_the_likeliest(lab, client, monkeypatch):
    launch(lab, tiny_study(), "nl")
    german = {"Accept-Language": "de-AT,de;q=0.9,en;q=0.5"}
    assert "zu keiner Studie" in client.get("/s/mistyped", headers=german).text
    assert "<h1>Not found" in client.get("/mistyped", headers=german).text
    client.get(prolific_link())

    def away(self):
        raise OperationalError("", (), Exception())

    monkeypatch.setattr(type(lab.db), "read", away)
    assert "De database is op dit moment" in client.get(prolific_link(), headers=german).text


def test_the_same_people_give_the_same_exports_in_any_language(lab):
    changes = short_robot(rounds=1, before=["gad7"], after=["demographics", "ratings"])
    changes = changes.replace("robot-demo", "robot-modified").replace("quiz_attempts = 0", "")
    text, tables = filled_in(derive(changes)), {}
    for code in ("en", "de"):
        create_study(lab, code, f'language = "{code}"\n{text}')
        simulate(lab, code, 2, seed=1)
        names = ("checks", "surveys", "ratings", "robot-trials")
        tables[code] = [exported(lab, name, code, rehearsal=True) for name in names]
    assert "Press the space bar" in set(tables["de"][0].answer)
    for english, german in zip(*tables.values(), strict=True):
        assert len(english)
        assert english.drop(columns="subject").equals(german.drop(columns="subject"))


def test_a_correction_stays_text_and_does_not_reach_a_session_under_way(lab, client):
    launch(lab, tiny_study())
    early = Visitor(client, prolific_link("P1")).enter()
    markup = "</script><b>"
    sentences = f'Begin = "{markup}"\nNext = "{markup}"\n"Your consent" = "Consent"'
    push_study(lab, "study", f"{tiny_study()}\n[sentences]\n{sentences}")
    page = client.get(prolific_link("P2")).text
    assert markup not in page
    assert "&lt;/script&gt;&lt;b&gt;</button>" in page
    late = Visitor(client, prolific_link("P2")).enter()
    assert [each.next()[0]["show"]["title"] for each in (early, late)] == [
        "Your consent",
        "Consent",
    ]
    assert b'msgstr "Consent"' not in sentences_to_edit(lab, "study", 1)


def test_an_added_language_is_launched_only_when_it_is_whole(lab):
    create_study(lab, "study", f'language = "fr"\n{tiny_study()}')
    with pytest.raises(Refusal, match=r"line 1, language: \d+ sentences have no French yet"):
        launch_study(lab, "study")


def test_no_edit_or_amendment_brings_english_into_an_added_language(lab):
    create_study(lab, "study", in_pseudo_language(tiny_study()))
    launch_study(lab, "study")
    with pytest.raises(Refusal, match=r'1 sentence has no Russian yet.*"Begin"'):
        save_sentences(lab, "study", b'msgid "Begin"\nmsgstr ""')

    wave = '[[waves]]\nday = 9\nbase_pay = 4\nparts = ["a"]\n'
    wave += '[parts.a]\ntype = "mood"\nprompt = "How was the game?"'
    preview = propose(lab, add=wave)
    with pytest.raises(Refusal, match=f"How was the game.*--version {preview.version}"):
        confirm(lab, preview)
    file = sentences_to_edit(lab, "study", preview.version).decode()
    save_sentences(
        lab, "study", file.replace('game?"\nmsgstr ""', 'game?"\nmsgstr "Как?"').encode()
    )
    amend(lab, add=wave)
    assert current_file(lab, "study").speech.sentence("How was the game?") == "Как?"


def test_an_older_file_does_not_undo_a_later_correction(lab):
    launch(lab, tiny_study(), "nl")
    file = sentences_to_edit(lab, "study")
    save_sentences(lab, "study", file.replace(b'"Volgende"', b'"Verder"'))
    unsure = b'\n#, fuzzy\nmsgid "Woman"\nmsgstr "Dame"\n'
    news = save_sentences(lab, "study", file.replace(b'"Vorige"', b'"Terug"') + unsure)
    assert current_file(lab, "study").sentences == {"Next": "Verder", "Back": "Terug"}
    assert "1 was saved after this file was made, and is kept. 1 is marked" in news


def test_the_command_writes_the_sentences_and_loads_them(lab, settings, tmp_path):
    def run(*line):
        return CliRunner(env=environment_for(settings)).invoke(main, ["study", *line]).output

    launch(lab, tiny_study(), "de")
    path = tmp_path / "de.po"
    run("sentences", "study", "-o", str(path))
    path.write_text(path.read_text("utf-8").replace('"Weiter"', '"Vor"'), "utf-8")
    assert "is there already" in run("sentences", "study", "-o", str(path))
    assert "1 sentence changed" in run("sentences", "study", "--load", str(path))
    assert "no native speaker has checked it" in run("check", "study")


def test_setup_hands_out_the_sentences_and_methods_tells_of_them(lab, app):
    launch(lab, tiny_study(), "nl")
    researcher, study = Researcher(app), "/admin/studies/study"
    file = researcher.get(f"{study}/sentences.po").data

    def upload(old, new):
        return researcher.submit(
            f"{study}/sentences", file=(BytesIO(file.replace(old, new)), "a.po")
        )

    line = file.split(b"\n").index(b'msgid "Next"') + 1
    assert f'line {line}, sentences."Next": the braces' in upload(b'"Volgende"', b'"{x}"')
    assert "1 sentence changed" in upload(b'"Volgende"', b'"Verder"')
    assert "no native speaker has checked it" in researcher.read(f"{study}/setup")
    assert (
        "The study ran in Dutch. cuewave's Dutch was translated by a language model, and no native "
        "speaker has checked it. 1 sentence is the study's own. Version 2 changed 1 sentence"
    ) in researcher.read(f"{study}/methods")
