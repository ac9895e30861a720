import csv
import io
import re
from html import unescape

import pytest

from tests.support.prolific import TOKEN, WORKSPACE
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]


def recruitment(field):
    return Page(Researcher(field.app), "/admin/studies/study/recruitment")


def copyable(page, label):
    found = re.findall(rf">{re.escape(label)}</span><code[^>]*>(.*?)</code>", page.html, re.DOTALL)
    return [unescape(each) for each in found]


def test_the_links_and_codes_to_paste_are_the_ones_that_work(field):
    page = recruitment(field.launch())
    first, later = copyable(page, "Prolific link")
    assert copyable(page, "MTurk link")[1] == "https://lab.example/s/study?day=3"
    assert later.startswith("https://lab.example/s/study?day=3&PROLIFIC_PID={{%PROLIFIC_PID%}}&")
    visitor = field.visitor(re.sub("{{%.*?%}}", "P1", first).partition("?")[2]).finish()
    assert visitor.code == copyable(page, "Completion code")[0]
    assert "Nobody is waiting" in page.text


def test_without_credentials_each_platform_gets_a_list_to_paste(field):
    field.launch(more='recruitment.platforms = ["prolific", "mturk", "connect"]')
    for link in (
        "P1",
        "excluded",
        {"workerid": "A1"},
        *({"participantid": n} for n in ("C1", "C2")),
    ):
        field.finish(link, right=0 if link == "excluded" else 4)
    for who in ("P2", "P3"):
        field.clock.advance(hours=1)
        field.finish(who)
    field.clock.advance(hours=71)
    page = recruitment(field)
    assert copyable(page, "IDs") == ["C1\nC2", "A1", "P1,P2"]
    assert "until at least Saturday 7 March 2026, 15:00 UTC" in copyable(page, "Message")[2]

    field.clock.advance(hours=1)
    page.press("I have sent this", 2)
    assert copyable(page, "IDs") == ["C1\nC2", "A1", "P3"]
    assert copyable(page, "Day 3, Prolific (3)") == ["P1,P2,P3"]
    field.finish("P2", 3)
    field.clock.advance(hours=36)
    assert "Remind 1 person for day 3" in page.open().text


def test_people_are_added_from_a_paste_or_a_file_and_their_links_downloaded(field):
    page = recruitment(field.launch())
    page.press("Add these people", people="ann@example.org\nbo@example")
    assert "line 2: 'bo@example' is not an e-mail address. Nobody was added" in page.text
    assert "bo@example</textarea>" in page.html
    page.press("Add these people", people="<b>P1</b>\nP2")
    assert "<b>P1" not in page.html
    page.press("Remove")
    upload = (io.BytesIO(b"ID;E-mail\r\n=P3;cy@example.org\r\n"), "people.csv")
    assert "New personal links: 1" in page.press("Add these people", file=upload).text
    download = page.researcher.get("/admin/studies/study/personal-links.csv").text
    rows = list(csv.DictReader(io.StringIO(download)))
    assert [(row["id"], row["email"]) for row in rows] == [
        ("<b>P1</b>", ""),
        ("'=P3", "cy@example.org"),
    ]
    assert field.visitor(rows[1]["link"].partition("?")[2]).enter().outcome == "admitted"


@pytest.mark.parametrize("agreed", [{}, {"agreed": "on"}])
def test_publishing_shows_the_cost_and_takes_a_confirmation(field, prolific, agreed):
    page = recruitment(field.launch()).press("Connect", token=TOKEN, workspace=WORKSPACE)
    assert TOKEN not in page.html
    assert "Spend up to $168.00" in page.press("Make the drafts", places="30").text
    page.press("Publish day 3", **agreed)
    statuses = [study["status"] for study in prolific.studies.values()]
    assert statuses == ["UNPUBLISHED", "ACTIVE" if agreed else "UNPUBLISHED"]


def test_a_failed_invitation_is_shown_and_can_be_tried_again(field, prolific):
    field.launch().publish().finish("P1")
    prolific.fail("/messages/", 403)
    field.tick(days=3)
    page = recruitment(field)
    assert "P1 Invitation, day 3 failed Prolific answered 403" in page.text
    page.press("Try again now")
    field.tick()
    assert (field.messaged(), "403" in page.open().text.split()) == (["P1"], False)
    assert "API token" in page.press("Delete the token").text


def test_a_failed_invitation_of_someone_who_has_finished_is_no_longer_a_failure(field, prolific):
    field.launch().publish().finish("P1")
    prolific.fail("/messages/", 403)
    field.tick(days=3)
    page = recruitment(field)
    person = f"/admin/studies/study/people/{field.person('P1').subject}"
    assert "Invitation by Prolific failed" in page.researcher.read(person)
    field.finish("P1", 3)
    assert "could not be sent" not in page.open().text
    assert "Invitation by Prolific not sent, and no longer needed" in page.researcher.read(person)


def test_the_page_says_what_a_list_changed_and_what_it_did_not_keep(field):
    page = recruitment(field.launch())
    page.press("Add these people", people="id,email\nP1,\nP2,bo@example.org\nP3,cy@example.org")
    rows = ["P1,ann@example.org", "P2,b@example.org", "P3,", "P4,cy@example.org", "P5,"]
    listed = "\n".join(["ID,E-mail,Phone", *(f"{row},555" for row in rows)])
    page.press("Add these people", people=listed)
    assert "Not stored, as the address belongs to another ID already: line 5." in page.text
    assert (
        "New personal links: 1. Addresses added to known IDs: 1. Addresses corrected: 1. "
        "Known already, and unchanged: 1. Addresses in the list: 3. Not kept: Phone."
    ) in page.text
    page.press("Add these people", people="Example, Di <di@example.org>")
    assert "Not kept: the names beside addresses." in page.text


def test_one_person_is_never_called_people(field):
    page = recruitment(field.launch()).press("Add these people", people="P1")
    page.press("I have sent this")
    page.researcher.get("/admin/studies/study/personal-links.csv")
    log = page.researcher.read("/admin/audit")
    assert re.findall(r"\b1 (?:person|people|rows?)", log) == ["1 row", "1 person", "1 person"]


def test_without_a_token_the_allow_list_is_for_a_participant_group(field):
    field.launch().finish("P1")
    field.clock.advance(days=3)
    assert "give each follow-up a participant group as its allow-list" in recruitment(field).text
