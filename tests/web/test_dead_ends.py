"""Wherever a participant ends up, the page says what is true and what to do next."""

import pytest

from cuewave.conduct.simulation.people import DESKTOP
from cuewave.conduct.studies.lifecycle import close_study, pause_study
from cuewave.operations.erasure import erase
from tests.web.admin.researcher import words

pytest_plugins = ["tests.support.outside"]

P1 = "PROLIFIC_PID=P1&SESSION_ID=s1"


def says(visitor):
    return words(visitor.ending["html"])


def test_a_personal_link_that_was_cut_short_says_so_and_a_full_stop_does_no_harm(field):
    (link,) = field.launch().add_people("P1")
    page = field.app.test_client().get(f"/s/study?key={link['key'][:20]}")
    assert (page.status_code, "This link is not whole" in page.text) == (400, True)
    assert "copy all of it" in says(field.visitor(f"key={'0' * 32}").enter())
    assert field.visitor(f"key={link['key']}.").enter().outcome == "admitted"


def test_a_trailing_slash_leads_to_the_study_and_a_wrong_name_to_advice(field):
    client = field.launch().app.test_client()
    assert client.get(f"/s/study/?{P1}").location == f"/s/study?{P1}"
    for path in ("/s/stud", "/s/", "/s/study/more"):
        page = client.get(f"{path}?{P1}")
        assert (page.status_code, "go back to the site or the message" in page.text) == (404, True)


@pytest.mark.parametrize(
    ("name", "shut"),
    [
        ("full", lambda field: field.finish("other")),
        ("paused", lambda field: pause_study(field.lab, "study")),
        ("not-running", lambda field: close_study(field.lab, "study")),
    ],
)
def test_whoever_is_turned_away_is_told_what_to_do_on_their_platform(field, name, shut):
    (link,) = field.launch(more="recruitment.capacity = 1").add_people("Q1")
    shut(field)
    from_prolific, invited = (field.visitor(q).enter() for q in (P1, f"key={link['key']}"))
    assert (from_prolific.outcome, from_prolific.code) == (name, None)
    assert "return your submission" in says(from_prolific)
    assert "again later" not in says(from_prolific)
    assert ("again later" in says(invited)) == (name != "not-running")


def test_on_a_phone_giving_up_is_not_the_main_button(field):
    phone = field.launch().visitor(P1, device=DESKTOP | {"touch_only": True}).enter()
    shown, _, folded = phone.ending["html"].partition("<details>")
    assert "on a computer" in shown
    assert ("primary" in shown + folded, "cc=" in shown, "cc=" in folded) == (False, False, True)


def test_a_second_browser_is_told_what_will_reopen_the_visit(field):
    field.launch().visitor("PROLIFIC_PID=P1").enter()
    field.visitor("PROLIFIC_PID=P2&SESSION_ID=s2").enter()
    without, with_one = (says(field.visitor(f"PROLIFIC_PID={p}").enter()) for p in ("P1", "P2"))
    assert "go back to the browser that you began in" in without
    assert "the whole link that began it" in with_one
    assert "different link" not in without + with_one


def test_a_sona_code_alone_opens_nobodys_session(field):
    field.launch((0,), 'recruitment.platforms = ["sona"]', 'sona_url = "https://sona.example/c"')
    token = field.visitor("sona_id=4021", browser="a" * 32).finish().token
    guesser = field.visitor("sona_id=4021", browser="b" * 32).enter()
    assert (guesser.outcome, guesser.token) == ("other-link", None)
    assert field.visitor("sona_id=4021", browser="a" * 32).enter().token == token


def test_deleted_answers_are_not_also_called_stored(field):
    page = says(field.launch().visitor(P1).finish().withdraw(delete_data=True))
    assert ("deleted" in page, "stored" in page) == (True, False)


def test_someone_erased_in_mid_session_is_not_told_to_carry_on(field):
    visitor = field.launch().visitor(P1).enter()
    visitor.reach("robot")
    erase(field.lab, "study", field.person("P1").subject)
    assert (visitor.next(), visitor.outcome) == ([], "gone")
    assert "through the site that invited you" in says(visitor)
    assert "you can close this page" in says(visitor)


def test_the_e_mailed_day_0_link_opens_day_3_when_that_is_due(field):
    (link,) = field.launch().add_people("P1")
    day_0 = f"day=0&key={link['key']}"
    first = field.finish(link).handback.code
    assert field.visitor(f"day=3&key={link['key']}").enter().outcome == "too-early"
    field.clock.advance(days=3)
    assert (
        "whichever of your visits is due" in field.app.test_client().get(f"/s/study?{day_0}").text
    )
    assert field.visitor(day_0).finish().code not in (first, None)


def test_one_day_is_not_days(field):
    page = field.launch((0, 1)).app.test_client().get(f"/s/study?{P1}")
    assert "invited back after 1 day." in words(page.text)
