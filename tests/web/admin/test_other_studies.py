"""Someone who has one study learns nothing of another. The routes come from the route table."""

import re
from dataclasses import replace
from inspect import signature

import pytest
from sqlalchemy import select

from cuewave.conduct.invitations.roster import Invitee, add_invitees
from cuewave.conduct.studies.lifecycle import create_study, current_file, push_study
from cuewave.operations import accounts
from cuewave.store.base import Base
from cuewave.store.invitations import Invitation
from cuewave.store.jobs import JobFailure
from cuewave.store.payments import LedgerRow
from cuewave.store.people import Identity
from cuewave.study.starters import derive
from cuewave.web import api
from cuewave.web.admin import guard
from cuewave.web.admin.fields import RowId
from cuewave.web.admin.recruitment import RowIds
from tests.dashboard.cast import STUDY, play, subject_of
from tests.support.prolific import FakeProlific
from tests.support.studies import filled_in, live_study, prolific_link, short_robot
from tests.support.visitor import Visitor
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher, add_account, words

# Of one length, so that answers that quote them are too.
THEIRS, MISSING = "hushed", "absent"
THEIR_ID, THEIR_TITLE, THEIR_INVITEE = "5f00000000000000000000aa", "Quokka", "kept@mail.example"
ROLES = ["owner", "analyst", "token"]
# Every field that some form needs, so that a request gets as far as it can.
FORM = {
    **{"wave": 1, "platform": "prolific", "route": "approval", "total": 400, "places": 1},
    **{"checked": "on", "agreed": "on", "reason": "A reason", "decision": "sent", "hours": 1},
    **{"amount": "1", "version": 1, "text": "", "folder": "x", "token": "t", "workspace": "w"},
    **{"current": "a wrong guess", "new": "x" * 12, "code": "000000", "had": "", "role": "owner"},
    **{"study": THEIRS, "name": THEIRS, "preset": "robot-standard", "kind": "invite"},
}
CHOICES = {
    "admin.correct": [{"action": each} for each in ("release", "write-off", "exclude")],
    "admin.decide_unseen": [{"action": "paid"}],
    "admin.dismiss_doubt": [{"kind": "stopped"}],
}


@pytest.fixture
def lab(lab, clock):
    """Some routes can call Prolific."""
    with FakeProlific(clock) as prolific:
        yield replace(lab, settings=lab.settings.model_copy(update={"prolific_url": prolific.url}))


class World:
    """Their study came first, so row 1 of each table is theirs, and open to change."""

    def __init__(self, app, lab, client):
        self.app, self.lab = app, lab
        live_study(lab, short_robot(more=f'title = "{THEIR_TITLE}"'), THEIRS)
        add_invitees(lab, THEIRS, [Invitee("Their invitee", THEIR_INVITEE)])
        Visitor(client, prolific_link(THEIR_ID, study=THEIRS)).enter().finish()
        self.subject, self.admin = subject_of(lab, THEIR_ID), Researcher(app)
        page = f"/admin/studies/{THEIRS}"
        self.admin.post(f"{page}/people/{self.subject}", **FORM, action="add-pay")
        with lab.db.write() as tx:
            assert tx.get(Identity, 1).email == THEIR_INVITEE
            bonus = sum(tx.scalars(select(LedgerRow.amount).filter_by(route="bonus")))
            message = {"study_id": 1, "identity_id": 1, "wave": 1, "kind": "invite", "round": 0}
            tx.add(Invitation(**message, state="unknown", route="email", not_before=lab.clock()))
            for study_id in (1, None):
                error = f"Trouble in {THEIRS}"
                tx.add(JobFailure(study_id=study_id, job="A job", since=lab.clock(), error=error))
        made = self.admin.post(f"{page}/batches", **FORM | {"route": "bonus", "total": bonus})
        assert made.location == f"{page}/batches/1"
        with lab.db.read() as tx:
            assert tx.get(LedgerRow, 1).state == "owed"
        accounts.new_token(lab, "their script", [THEIRS])
        live_study(lab)
        play(client, "P1")
        self.secrets = [THEIRS, THEIR_ID, THEIR_TITLE, THEIR_INVITEE, self.subject, "their script"]

    def visitor(self, role):
        visitor = Researcher(self.app, None if role == "token" else role, ["study"])
        if role == "token":
            token = accounts.new_token(self.lab, "script", ["study"])
            visitor.client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
        return visitor

    def routes(self):
        rules = self.app.url_map.iter_rules()
        rules = [rule for rule in rules if rule.rule.startswith(("/admin", "/api"))]
        found = [(rule, method) for rule in rules for method in sorted(rule.methods)]
        assert len(found) > 150
        return [each for each in found if each[0].endpoint != "admin.sign_out"]

    def ask(self, visitor, rule, method, values, form):
        """All that comes back, through to the page that it leads to."""
        # An address with a new kind of part gets 1, which is their row.
        examples = {"change": "pause", "table": "sessions", "task": "robot"} | values
        wanted = {name: examples.get(name, 1) for name in rule.arguments}
        path = self.app.url_map.bind("").build(rule.endpoint, wanted, method)
        sent = {"data": form | {"csrf_token": visitor.csrf_token}}
        if method != "POST":
            sent = {"query_string": form if path.startswith("/admin") else {}}
        headers = {"Referer": "http://localhost/admin/access"}
        reply = visitor.client.open(path, method=method, headers=headers, **sent)
        said = ""
        while True:
            shown = [each for each in reply.headers if each[0] not in ("Set-Cookie", "Date")]
            shown = [each if each[0] != "Allow" else sorted(reply.allow) for each in shown]
            said += f"{reply.status}\n{shown}\n{reply.data.decode(errors='replace')}"
            if not reply.location:
                return re.sub(r'name="(_once|csrf_token)" value=".*?"', "", said)
            reply = visitor.get(reply.location)

    def their_rows(self):
        found = {}
        with self.lab.db.reading() as connection:
            for name, table in Base.metadata.tables.items():
                owners = {"study_id": 1, "participant_id": 1, "session_id": 1, "study": THEIRS}
                owners |= {"id": 1} if name == "studies" else {}
                if key := next((key for key in owners if key in table.c), None):
                    rows = connection.execute(select(table).where(table.c[key] == owners[key]))
                    found[name] = sorted(map(repr, rows))
        assert all(found[name] for name in ("responses", "ledger", "batches", "invitations"))
        return found


@pytest.fixture
def world(app, lab, client):
    return World(app, lab, client)


def id_fields(app, rule):
    """The fields of its form that name a row."""
    if rule.endpoint == "admin.correct":
        return ["row"]
    fields = signature(app.view_functions[rule.endpoint]).parameters.values()
    return [each.name for each in fields if each.annotation in (RowId, RowIds)]


@pytest.mark.long
def test_a_study_that_one_lacks_answers_as_one_that_does_not_exist(world):
    for role in ROLES:
        visitor, before = world.visitor(role), world.their_rows()
        for rule, method in world.routes():
            if "name" not in rule.arguments:
                continue
            theirs, missing = (
                world.ask(visitor, rule, method, {"name": name, "subject": world.subject}, FORM)
                for name in (THEIRS, MISSING)
            )
            assert theirs.replace(THEIRS, MISSING) == missing.replace(THEIRS, MISSING), (role, rule)
            assert theirs.startswith(("302", "401", "403", "404")), (role, rule)
        assert world.their_rows() == before


@pytest.mark.long
def test_their_rows_are_out_of_reach_through_ones_own_study(world, app):
    """Each is answered as an ID that nothing has."""
    before, ours, compared = world.their_rows(), subject_of(world.lab, "P1"), set()
    theirs = {"subject": world.subject, "number": 1, "row": 1, "id": THEIR_ID}
    nobodys = {"subject": "c" + "0" * 11, "number": 9, "row": 999, "id": THEIR_ID[:-2] + "bb"}

    def ask(visitor, rule, method, choice, ids, subject=None):
        form = FORM | choice | dict.fromkeys(id_fields(app, rule), ids["row"])
        form |= {"subject": ids["subject"], "who": ids["id"], "ids": ids["id"]}
        values = {"name": "study", "subject": subject or ids["subject"], "number": ids["number"]}
        said = world.ask(visitor, rule, method, values, form | {"confirm": ids["subject"]})
        said = said.replace(ids["subject"], "SUBJECT").replace(ids["id"], "ID")
        return re.sub(r"(batch|batches/) ?[19]\b", r"\1 N", said)

    for visitor in map(world.visitor, ROLES):
        for rule, method in world.routes():
            fields = signature(app.view_functions[rule.endpoint]).parameters.keys()
            names_a_row = fields & {"subject", "number", "who", "ids"} or id_fields(app, rule)
            if not (names_a_row and "name" in rule.arguments and method in ("GET", "POST")):
                continue
            compared.add(rule.endpoint)
            for choice in CHOICES.get(rule.endpoint, [{}]):
                # An amount of theirs is also tried on the page of one of our people.
                for subject in (
                    (None, ours) if choice.get("action") in ("release", "write-off") else (None,)
                ):
                    first, second = (
                        ask(visitor, rule, method, choice, ids, subject)
                        for ids in (theirs, nobodys)
                    )
                    assert first == second, (rule, choice)
    assert compared >= {"admin.batch", "admin.remove_link", "admin.settle_invitations"}
    assert world.their_rows() == before


@pytest.mark.parametrize("role", ROLES)
def test_nothing_within_reach_speaks_of_another_study(world, role, monkeypatch):
    # Rehearsals and reports take seconds, and would be of this study alone.
    monkeypatch.setattr("cuewave.web.admin.rehearsing.in_background", lambda *_, **__: None)
    visitor, before, opened = world.visitor(role), world.their_rows(), 0
    values = {"name": "study", "subject": subject_of(world.lab, "P1"), "task": "none"}
    for rule, method in world.routes():
        if method in ("GET", "POST"):
            form = {
                key: value for key, value in FORM.items() if method == "POST" or value != THEIRS
            }
            said = world.ask(visitor, rule, method, values, form | {"email": world.admin.email})
            assert [secret for secret in world.secrets if secret in said] == [], (rule, method)
            opened += said.startswith("200")
    assert opened >= {"owner": 15, "analyst": 10, "token": 2}[role]
    assert world.their_rows() == before
    assert all(secret in world.admin.read("/admin/audit") for secret in (THEIRS, world.subject))


def test_a_route_is_closed_unless_it_says_otherwise(app, lab):
    live_study(lab)
    owner = Researcher(app, "owner")
    own = {"home", "access", "audit_log", "sign_in", "enter_code", "sign_out", "change_password"}
    own |= {"set_up_codes", "turn_on_codes", "turn_off_codes", "end_own_sign_ins"}
    own |= {"manual", "manual_page"}
    for rule in app.url_map.iter_rules():
        in_dashboard = rule.rule.startswith("/admin")
        assert in_dashboard == rule.endpoint.startswith("admin."), rule
        assert rule.rule.startswith("/api") == rule.rule.startswith("/api/studies/<name>/"), rule
        assert rule.rule.startswith("/api") == rule.endpoint.startswith("api."), rule
        of_a_study = rule.rule.startswith("/admin/studies/<name>")
        if in_dashboard and not of_a_study and rule.endpoint.removeprefix("admin.") not in own:
            path = re.sub("<.*?>", "1", rule.rule)
            assert (owner.post if "POST" in rule.methods else owner.get)(path).status_code == 403
    with pytest.raises(ValueError, match="could reach any study"):
        guard.blueprint.route("/sessions/<int:number>", open_to="analysts")


def test_a_study_file_can_name_only_studies_that_its_editor_has(app, lab):
    def text(*others, title="A study"):
        more = f'title = "{title}"\n[recruitment]\nnot_after = {list(others)}'
        return filled_in(derive(short_robot(more=more)))

    for name in (THEIRS, "earlier", "study"):
        create_study(lab, name, text())
    owner = Researcher(app, "owner", ["study", "earlier"])

    def save(*others, **more):
        return words(Page(owner, f"{STUDY}/file").press("Save", text=text(*others, **more)).html)

    assert save(THEIRS).replace(THEIRS, MISSING) == save(MISSING)
    assert f'no study called "{THEIRS}" among' in save(THEIRS)
    assert current_file(lab, "study").recruitment.not_after == []
    assert "Saved" in save("earlier")
    push_study(lab, "study", text("earlier", THEIRS))
    assert "Saved" in save("earlier", THEIRS, title="As an administrator left it")


def test_taking_a_study_away_acts_at_once(app, lab):
    live_study(lab)
    owner, refresh = Researcher(app, "owner"), {"HX-Request": "true"}
    page = Page(owner, f"{STUDY}/setup")
    pause = page.filled("Pause")
    assert owner.client.post(**pause).status_code == 303
    close = page.filled("Close")
    assert "HX-Refresh" not in owner.get(STUDY, headers=refresh).headers

    accounts.change_studies(lab, owner.email, take=["study"])
    assert owner.get(STUDY, headers=refresh).headers["HX-Refresh"] == "true"
    assert owner.get("/api/studies/study/sessions.csv").status_code == 404
    # Not even the stored answer to a form that was sent before.
    assert [owner.client.post(**form).status_code for form in (pause, close)] == [404, 404]
    assert "not been given a study" in owner.read("/admin/")


def test_a_download_is_withheld_if_access_ends_while_it_is_made(app, lab, monkeypatch):
    live_study(lab)
    analyst = Researcher(app, "analyst")

    def meanwhile(*_, **__):
        accounts.change_studies(lab, analyst.email, take=["study"])

    monkeypatch.setattr(api, "in_child_process", meanwhile)
    assert analyst.get("/api/studies/study/sessions.csv").status_code == 404


def test_a_stored_answer_is_for_its_sender_alone(app, lab):
    first, second = Researcher(app), Researcher(app, role=None)
    second.sign_in(other := add_account(lab, "owner"))
    accounts.set_role(lab, other, "administrator")
    assert "cw_" in first.post("/admin/access", label="R", _once="a stamp").text
    assert "cw_" not in second.post("/admin/access", label="R", _once="a stamp").text
