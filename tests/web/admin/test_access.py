import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from argon2 import PasswordHasher
from sqlalchemy import select

from cuewave.conduct.studies.lifecycle import find_study
from cuewave.core.settings import sqlite_url
from cuewave.dashboard.server import all_users, who_can_see
from cuewave.errors import Refusal
from cuewave.operations import accounts, sign_ins, tries
from cuewave.store.access import User
from cuewave.store.database import Database
from tests.dashboard.cast import STUDY, page_of, play, ruled_study, subject_of
from tests.support.studies import live_study
from tests.support.warm import USUAL_HASHER
from tests.web.admin.forms import Page
from tests.web.admin.researcher import PASSWORD, Researcher, add_account, shown_once, words
from tests.web.admin.stored import tables_holding


def test_a_password_is_kept_as_a_slow_hash(lab, monkeypatch):
    monkeypatch.setattr(accounts, "_hasher", USUAL_HASHER)
    accounts.add_user(lab, "ann@lab.example", PASSWORD)
    with lab.db.write() as tx:
        stored = accounts.find_user(tx, "ann@lab.example").password_hash
    assert PasswordHasher().verify(stored, PASSWORD)
    assert not PasswordHasher().check_needs_rehash(stored)


def test_a_wrong_password_and_an_unknown_address_look_the_same(app, lab):
    email, stranger = add_account(lab), Researcher(app, role=None)
    replies = [stranger.sign_in(who, "not the password") for who in (email, "no@lab.example")]
    assert [reply.status_code for reply in replies] == [401, 401]
    assert words(replies[0].text) == words(replies[1].text)


def test_the_sixth_try_waits_five_minutes_even_with_the_right_password(app, lab, clock):
    email, other, user = add_account(lab), add_account(lab, "analyst"), Researcher(app, role=None)
    for _ in range(5):
        assert user.sign_in(email.upper(), "a wrong guess").status_code == 401
    assert user.sign_in(email).status_code == 429
    assert user.sign_in(other).status_code == 303
    clock.advance(minutes=5)
    assert user.sign_in(f" {email.upper()}").status_code == 303


def test_guesses_made_at_once_gain_nothing(lab):
    email = add_account(lab)

    def is_checked(_):
        try:
            return accounts.sign_in(lab, email, "a wrong guess") is None
        except tries.Throttled:
            return False

    with ThreadPoolExecutor(12) as pool:
        assert sum(pool.map(is_checked, range(24))) <= 5


def test_guesses_spread_over_addresses_are_throttled_too(lab, monkeypatch):
    monkeypatch.setattr(tries, "TRIES_IN_ALL", 3)
    for number in range(3):
        accounts.sign_in(lab, f"{number}@lab.example", "a wrong guess")
    with pytest.raises(tries.Throttled):
        accounts.sign_in(lab, "3@lab.example", "a wrong guess")


def test_signing_in_leads_only_to_our_own_pages(app, lab):
    email, user = add_account(lab), Researcher(app, role=None)
    for wanted, reached in (("/admin/audit", "/admin/audit"), ("//elsewhere.example", "/admin/")):
        assert user.sign_in(email, path=f"/admin/sign-in?next={wanted}").location == reached


def test_signing_out_ends_access(app):
    owner = Researcher(app)
    assert "Set-Cookie" not in owner.get("/admin/").headers
    owner.post("/admin/sign-out")
    assert owner.get("/admin/").status_code == 302


def test_a_new_password_signs_out_other_browsers(app):
    here, there = Researcher(app), Researcher(app, role=None)
    there.sign_in(here.email)
    assert "not your current" in here.submit("/admin/password", current="no", new="x" * 12)
    assert "needs from 12" in here.submit("/admin/password", current=PASSWORD, new="short")
    assert "is changed" in here.submit("/admin/password", current=PASSWORD, new="x" * 12)
    assert there.get("/admin/").status_code == 302


def test_an_added_analyst_can_sign_in_until_removed(app):
    owner, analyst = Researcher(app), Researcher(app, role=None)
    password = shown_once(owner.post("/admin/access", email="Ann@lab.example", role="analyst").text)
    assert password not in owner.read("/admin/access")
    analyst.sign_in("ann@lab.example", password)
    assert owner.email not in analyst.read("/admin/access")
    owner.post("/admin/access/remove", email="ann@lab.example")
    assert analyst.get("/admin/").status_code == 302


def test_the_last_administrator_stays(app):
    owner = Researcher(app)
    assert "only administrator" in owner.submit("/admin/access/remove", email=owner.email)


def test_a_token_made_on_the_page_works_until_revoked(app, lab, client):
    ruled_study(lab)
    owner = Researcher(app)
    token = shown_once(owner.post("/admin/access", label="R", study="study").text)
    headers = {"Authorization": f"Bearer {token}"}
    assert client.get("/api/studies/study/sessions.csv", headers=headers).status_code == 200
    owner.post("/admin/access/remove", label="R")
    assert client.get("/api/studies/study/sessions.csv", headers=headers).status_code == 401


def test_changes_payments_and_exports_are_in_the_audit_log(app, lab, client):
    ruled_study(lab)
    play(client, "P1")
    owner = Researcher(app)
    owner.post(page_of(lab, "P1"), action="exclude", reason="Asked a friend")
    batch = owner.post(f"{STUDY}/batches", wave=1, platform="prolific", route="approval", total=400)
    owner.post(f"{batch.location}/paid")
    owner.post(f"{STUDY}/pause")
    headers = {"Authorization": f"Bearer {accounts.new_token(lab, 'laptop')}"}
    client.get("/api/studies/study/robot-trials.csv?day=0", headers=headers)
    log = owner.read("/admin/audit")
    assert "token laptop exported robot-trials study 8 rows, day 0" in log
    assert f"{owner.email} made the study paused" in log
    assert f"{owner.email} batch 1: paid study $4.00" in log
    assert f"overrode the rules: exclude study {subject_of(lab, 'P1')} Asked a friend" in log
    assert "command line created the study" in log


def test_a_copy_of_the_cookie_is_dead_after_signing_out(app, lab, client):
    ruled_study(lab)
    here, there = Researcher(app), Researcher(app, role=None)
    there.sign_in(here.email)
    client.set_cookie("cuewave", here.client.get_cookie("cuewave").value)
    assert client.get("/api/studies/study/payments.csv").status_code == 200
    here.post("/admin/sign-out")
    assert client.get("/api/studies/study/payments.csv").status_code == 401
    assert client.get("/admin/").status_code == 302
    assert there.get("/admin/").status_code == 200


def test_a_copy_of_the_cookie_is_dead_after_a_change_of_password(app, client):
    owner = Researcher(app)
    client.set_cookie("cuewave", owner.client.get_cookie("cuewave").value)
    owner.post("/admin/password", current=PASSWORD, new="x" * 12)
    assert client.get("/admin/").status_code == 302


@pytest.mark.parametrize("guessed", ["administrator@lab.example", "{}@lab.example"])
def test_a_strangers_guesses_do_not_lock_out_a_browser_that_has_signed_in(
    app, guessed, monkeypatch
):
    monkeypatch.setattr(tries, "TRIES_IN_ALL", 8)
    owner, stranger = Researcher(app), Researcher(app, role=None)
    owner.client.delete_cookie("cuewave")
    page = Page(owner, "/admin/sign-in")
    for number in range(9):
        reply = stranger.sign_in(guessed.format(number), "a wrong guess")
    assert reply.status_code == 429
    assert "Sign out" in page.press("Sign in", email=owner.email, password=PASSWORD).text
    assert stranger.sign_in(owner.email).status_code == 429


def test_a_known_browser_has_five_tries_too(app):
    owner = Researcher(app)
    replies = [owner.sign_in(owner.email, "a wrong guess").status_code for _ in range(6)]
    assert replies == [401] * 5 + [429]


def test_signing_in_to_one_account_gives_no_more_tries_at_another(app):
    owner, analyst, stranger = Researcher(app), Researcher(app, "analyst"), Researcher(app, None)
    for _ in range(5):
        stranger.sign_in(owner.email, "a wrong guess")
    assert analyst.sign_in(owner.email).status_code == 429


def test_browsers_that_knew_an_earlier_password_share_five_tries(app, lab):
    first, second, stranger = Researcher(app), Researcher(app, None), Researcher(app, None)
    second.sign_in(first.email)
    accounts.set_password(lab, first.email, "another long password")
    for browser, count in ((stranger, 5), (first, 3), (second, 2)):
        for _ in range(count):
            assert browser.sign_in(first.email, "a wrong guess").status_code == 401
    assert second.sign_in(first.email, "a wrong guess").status_code == 429


def test_whoever_was_signed_in_before_sign_ins_were_stored_stays_so(lab, tmp_path):
    earlier = replace(lab, db=Database(sqlite_url(tmp_path / "earlier.sqlite")))
    earlier.db.migrate("0006")
    email = add_account(earlier, "owner")
    with earlier.db.read() as tx:
        in_cookie = tx.scalar(select(User.login_key))
    earlier.db.migrate()
    with earlier.db.read() as tx:
        assert sign_ins.user_of(earlier, tx, in_cookie).email == email
    earlier.db.engine.dispose()


def account_page(admin, email):
    link = re.search(f'href="([^"]*)">{email}', admin.get("/admin/access").text)
    return Page(admin, link[1])


def studies_of(researcher):
    return re.findall("<strong>(first|second|third)</strong></a>", researcher.get("/admin/").text)


def test_nothing_is_ticked_at_first_and_only_what_is_ticked_is_given(app, lab, client):
    for name in ("first", "second"):
        live_study(lab, name=name)
    page, ann = Page(Researcher(app), "/admin/access"), Researcher(app, None)
    assert " checked" not in page.html
    page.press("Add the account", email="ann@lab.example", role="owner", study=["second"])
    ann.sign_in("ann@lab.example", shown_once(page.html))
    assert studies_of(ann) == ["second"]

    headers = {"Authorization": f"Bearer {shown_once(page.press('Make a token', label='R').html)}"}
    assert client.get("/api/studies/first/sessions.csv", headers=headers).status_code == 404
    page.press("Save the studies", study=["first"])
    assert client.get("/api/studies/first/sessions.csv", headers=headers).status_code == 200
    with lab.db.read() as tx:
        users, tokens = who_can_see(tx, find_study(tx, "first"))
    assert [users[0].role, len(users), *(each.label for each in tokens)] == [
        "administrator",
        1,
        "R",
    ]


def test_an_old_page_does_not_give_back_a_study_that_was_taken_away(app, lab):
    for name in ("first", "second", "third"):
        live_study(lab, name=name)
    admin, owner = Researcher(app), Researcher(app, "owner", ["first", "second"])
    old = account_page(admin, owner.email)
    account_page(admin, owner.email).press("Save the studies", study=["second"])
    old.press("Save the studies", study=["first", "second", "third"])
    assert studies_of(owner) == ["second", "third"]
    assert f"took access away first {owner.email}" in admin.read("/admin/audit")


def test_a_change_of_role_acts_at_once_and_leaves_an_administrator(app, lab):
    live_study(lab, name="first")
    admin, owner = Researcher(app), Researcher(app, "owner")
    own_page = account_page(admin, admin.email)
    assert "only administrator" in own_page.press("Change the role", role="owner").text
    account_page(admin, owner.email).press("Change the role", role="administrator")
    assert "not been given a study" in own_page.press("Change the role", role="owner").text
    assert (studies_of(admin), studies_of(owner)) == ([], ["first"])


def test_two_administrators_cannot_each_do_away_with_the_other(lab):
    first, second = add_account(lab), add_account(lab, "owner")
    accounts.set_role(lab, second, "administrator")
    with ThreadPoolExecutor(2) as pool:
        both = [
            pool.submit(accounts.remove_user, lab, first),
            pool.submit(accounts.set_role, lab, second, "analyst"),
        ]
    assert sum(isinstance(each.exception(), Refusal) for each in both) == 1
    assert sum(user.is_admin for user, _ in all_users(lab)) == 1


def test_the_server_ends_a_sign_in_after_twelve_hours_however_fresh_its_cookie(app, lab, clock):
    live_study(lab)
    browser = Researcher(app, None)
    browser.sign_in(add_account(lab))
    clock.advance(hours=11, minutes=59)
    assert "Set-Cookie" in browser.post(f"{STUDY}/pause").headers
    assert browser.get("/admin/").status_code == 200
    clock.advance(minutes=1)
    assert browser.get("/admin/").status_code == 302
    assert browser.get("/api/studies/study/sessions.csv").status_code == 401


def signed_in_with(app, email, user_agent):
    browser = Researcher(app, None)
    browser.client.environ_base |= {"HTTP_USER_AGENT": user_agent, "REMOTE_ADDR": "192.0.2.77"}
    browser.sign_in(email)
    return browser


def test_people_see_their_sign_ins_and_end_one_or_all(app, lab, clock):
    email, browsers = add_account(lab, "analyst"), []
    for user_agent in (
        "Mozilla/5.0 (Windows NT 10.0) AppleWebKit/537.36 Chrome/140.0 Safari/537.36 Edg/140.0",
        "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Version/18.0 Safari/604.1",
        "Mozilla/5.0 (Android 15; Mobile; rv:140.0) Gecko/140.0 Firefox/140.0",
        "made-up-agent",
    ):
        browsers.append(signed_in_with(app, email, user_agent))
        clock.advance(hours=2)
    page = Page(browsers[0], "/admin/access")
    assert "Edge on Windows 8 hours ago this one" in page.text
    assert "Firefox on Android 4 hours ago End Safari on iOS" in page.text
    assert tables_holding(lab, "192.0.2.77", "made-up-agent") == set()

    def still_in():
        return [each.get("/admin/").status_code == 200 for each in browsers]

    theirs = page.filled("End", 1)["data"]["only"]
    Researcher(app, "owner").post("/admin/sign-ins/end", only=theirs, email=email)
    assert all(still_in())
    page.press("End", 1)
    assert still_in() == [True, True, False, True]
    page.press("End all the others")
    assert still_in() == [True, False, False, False]
    account_page(Researcher(app), email).press("End all")
    assert not any(still_in())
