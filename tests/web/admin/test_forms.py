"""Every form acts once, keeps what was typed, and may ask first."""

import contextlib
import io
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from sqlalchemy import func, select, text

from cuewave.operations import accounts
from cuewave.store.access import AuditEntry
from cuewave.store.database import Database
from cuewave.web.app import create_app
from tests.dashboard.cast import STUDY, begin_robots, page_of, play, ruled_study
from tests.web.admin.forms import Page
from tests.web.admin.researcher import PASSWORD, Researcher, words

EXTENSION = {"action": "extend", "wave": 2, "hours": 5, "reason": "Was ill"}


@pytest.fixture
def person(app, lab, client):
    ruled_study(lab)
    play(client, "P1")
    return Page(Researcher(app), page_of(lab, "P1"))


@pytest.fixture
def access(app):
    return Page(Researcher(app), "/admin/access")


def times(lab, action):
    with lab.db.read() as tx:
        return tx.scalar(select(func.count()).where(AuditEntry.action.contains(action)))


def last_click(page, label, **typed):
    """The request that acts: the form's own or, if it asks first, the answer."""
    filled = page.filled(label, **typed)
    return page.send(filled).filled("Yes") if "_ask" in filled["data"] else filled


def double_click(lab, page, filled):
    """Each click reaches another server. Gives the page that each leads to."""
    cookie, together = page.researcher.client.get_cookie("cuewave").value, threading.Barrier(2)
    # Made one after the other: a thread that failed while making its own left the other waiting.
    apps = [create_app(replace(lab, db=Database(lab.settings.database()))) for _ in range(2)]

    def click(app):
        client = app.test_client()
        client.set_cookie("cuewave", cookie)
        together.wait(60)
        html = client.post(**filled, follow_redirects=True).text
        app.extensions["cuewave"].db.engine.dispose()
        return html

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(click, apps))


def secret_in(html):
    return re.search(r'<code tabindex="0">(.*?)</code>', html)[1]


def test_a_double_click_extends_a_window_once(lab, person):
    for html in double_click(lab, person, last_click(person, "Extend", **EXTENSION)):
        assert 'class="note fine' in html
    assert times(lab, "extend") == 1


def test_a_double_click_shows_the_new_password_both_times(lab, access):
    filled = access.filled("Add the account", email="ann@lab.example", role="analyst")
    [password] = set(map(secret_in, double_click(lab, access, filled)))
    assert accounts.sign_in(lab, "ann@lab.example", password)


def test_a_double_click_shows_no_error_after_a_good_erase(app, lab, client):
    ruled_study(lab)
    begin_robots(client, "P1")
    page = Page(Researcher(app), page_of(lab, "P1"))
    filled = last_click(page, "Erase", confirm=page_of(lab, "P1").rpartition("/")[2])
    for html in double_click(lab, page, filled):
        assert "erased" in html
        assert 'role="alert"' not in html


def test_a_double_click_on_a_change_of_password_leaves_one_signed_in(access):
    filled = access.filled("Change it", current=PASSWORD, new="x" * 12)
    before = access.researcher.client.get_cookie("cuewave").value
    assert "is changed" in access.send(filled).text
    access.researcher.client.set_cookie("cuewave", before)
    assert "is changed" in access.send(filled).text
    assert "Sign out" in access.open("/admin/").text


def test_a_form_sent_again_says_so_and_one_that_was_changed_acts(lab, person):
    filled = last_click(person, "Extend", **EXTENSION)
    assert "already sent" not in person.send(filled).text
    assert "already sent" in person.send(filled).text
    assert times(lab, "extend") == 1
    filled["data"]["hours"] = 6
    assert "already sent" not in person.send(filled).text
    assert times(lab, "extend") == 2


def test_the_same_change_from_a_fresh_page_acts_again(lab, person):
    person.press("Extend", **EXTENSION).press("Extend", **EXTENSION)
    assert times(lab, "extend") == 2


def test_what_is_stored_of_a_form_is_unreadable_and_expires(lab, clock, access):
    def stored():
        with lab.db.read() as tx:
            return tx.execute(text("SELECT * FROM sent_forms ORDER BY at")).all()

    filled = access.filled("Make a token", label="For Ann")
    token = secret_in(access.send(filled).html)
    assert secret_in(access.send(filled).html) == token
    assert not any(each in str(stored()) for each in (token, "For Ann", filled["data"]["_once"]))
    clock.advance(hours=1)
    assert "already sent" in access.send(filled).text
    assert token not in access.html
    assert stored()[0].sealed is None
    clock.advance(days=7)
    access.press("Make a token", label="For Bo")
    assert len(stored()) == 1


@pytest.mark.parametrize("failure", [RuntimeError, SystemExit])
def test_a_form_that_broke_off_is_not_acted_on_again_unasked(app, access, monkeypatch, failure):
    """SystemExit stands for a worker that is killed, which answers nothing."""
    calls = []

    def break_off(*given):
        calls.append(given)
        raise failure

    app.testing = False
    monkeypatch.setattr(accounts, "new_token", break_off)
    monkeypatch.setattr("cuewave.operations.sent_forms.PATIENCE_S", 0)
    filled = access.filled("Make a token", label="R")
    with contextlib.suppress(SystemExit):
        access.send(filled)
    assert "See whether it took effect" in access.send(filled).text
    assert len(calls) == 1


def test_a_refused_form_is_open_and_shows_what_was_typed(lab, person):
    reason = 'Wrote "<help>" & rang'
    person.press("Extend", **EXTENSION | {"hours": "lots", "reason": reason})
    [opened] = re.findall(r"<details[^>]* open.*?</details>", person.html, re.DOTALL)
    assert 'value="extend"' in opened
    assert 'value="lots"' in opened
    assert re.search(r'<option value="2" selected', opened)
    assert person.html.count('value="Wrote &quot;&lt;help&gt;&quot; &amp; rang"') == 1
    assert "lots" not in person.open().html
    person.press("Extend", **EXTENSION)
    assert times(lab, "extend") == 1


def test_a_refused_form_can_be_sent_as_it_was_once_the_cause_is_gone(lab, access):
    accounts.new_token(lab, "R")
    filled = access.filled("Make a token", label="R")
    assert "already" in access.send(filled).text
    accounts.revoke_token(lab, "R")
    token = secret_in(access.send(filled).html)
    with lab.db.read() as tx:
        assert accounts.working_token(tx, token).label == "R"


def test_a_refused_form_never_shows_a_password(access):
    access.press("Change it", current="a wrong guess", new="my new password")
    assert "not your current password" in access.text
    assert not re.search("a wrong guess|my new password", access.html)


def test_a_form_that_asks_does_nothing_until_the_answer_is_yes(access):
    access.press("Make a token", label="R & <me>").press("Revoke", agree=False)
    assert access.question.startswith("Revoke the token “R & <me>”? Scripts that use it")
    assert "R & <me>" in access.press("No").text
    assert "The token no longer works." in access.press("Revoke").text
    assert "R & <me>" not in access.text


def test_a_question_can_belong_to_one_button_and_passes_a_file_on(person):
    page = person.open(f"{STUDY}/recruitment")
    filled = page.filled("Sign out") | {"path": f"{STUDY}/recruitment"}
    filled["data"] |= {"_askadd": "Add them?", "people": "", "action": "add"}
    filled["data"]["file"] = (io.BytesIO("id\nZoë\n".encode()), "a list.csv")
    assert "Add them?" in page.send(filled).text
    assert "Zoë" in page.press("Yes").text


@pytest.mark.parametrize("signed_in_again", [False, True])
def test_what_was_pasted_outlasts_a_sign_in(lab, person, signed_in_again):
    owner, page = person.researcher, person.open(f"{STUDY}/wording")
    filled = page.filled("Save", **{"parts.consent.text": "Pasted </textarea> & precious"})
    owner.client.delete_cookie("cuewave")
    if signed_in_again:
        Page(owner, "/admin/sign-in").press("Sign in", email=owner.email, password=PASSWORD)
    page.send(filled)
    if not signed_in_again:
        page.press("Sign in", email=owner.email, password="a slip")
        page.press("Sign in", email=owner.email, password=PASSWORD)
    assert "\nPasted &lt;/textarea&gt; &amp; precious</textarea>" in page.html
    assert times(lab, "saved the study file") == 0


def test_a_form_from_another_site_is_not_held_for_after_the_sign_in(access):
    filled = access.filled("Make a token", label="R")
    access.researcher.client.delete_cookie("cuewave")
    filled["headers"]["Sec-Fetch-Site"] = "cross-site"
    assert "_held" not in access.send(filled).html
    assert "only from its own pages" in words(access.html)
