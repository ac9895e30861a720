"""Known IDs and addresses are planted through every way that text gets in, and then looked for in
every page, export, log and database file, as each role."""

import io
import json
import logging
import re
import zipfile
from dataclasses import replace
from html import unescape

import pytest

from cuewave.conduct.studies.lifecycle import create_study, find_study, push_study
from cuewave.exports.catalogue import all_tables
from cuewave.operations import accounts
from cuewave.store.database import Database
from cuewave.store.people import Identity
from tests.support.experiments import PAGE, Experimenter, launch_unpiloted
from tests.support.prolific import Refuse
from tests.support.studies import exported, prolific_link
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher
from tests.web.admin.stored import bytes_by_file, holding, rows_by_table

pytest_plugins = ["tests.support.outside"]

STUDY = "/admin/studies/study"
# None has the shape of a real platform's ID, so each must be recognised for itself.
ERASED, KEPT, LISTED = "Erased0042Zebra", "Kept0099Heron", "Listed0007Stoat"
SONA, LABEL, UNUSED = "4821937", "Mailed0011Otter", "Unused0023Finch"
ADDRESS, UNUSED_ADDRESS = "wren.ash@mail.example", "lark.elm@mail.example"

FILE = f"""title = "Everywhere"
contact = {{ name = "The test lab", email = "lab@example.org" }}
recruitment.platforms = ["prolific", "sona"]

[[prolific.filters]]
filter_id = "custom_allowlist"  # {ERASED} asked to be added
selected_values = ["{ERASED}", "{KEPT}", "{LISTED}"]

[[prolific.filters]]
filter_id = "or"
selected_filters = [{{ filter_id = "custom_blocklist", selected_values = ["{ERASED}", "x1"] }}]

[[waves]]
day = 0
base_pay = 4.00
sona_url = "https://sona.example/credit"
parts = ["consent", "task", "comments"]

[[waves]]
day = 3
base_pay = 4.00
sona_url = "https://sona.example/credit"
parts = ["task"]

[parts]
consent = {{ type = "consent", text = "This is a test." }}

[parts.task]
type = "custom"
folder = "experiment"
typical_minutes = 1
measures.right = {{ take = "sum", of = "correct" }}
bonus = {{ measure = "right", cap = 3 }}

[parts.comments]
type = "form"
title = "Comments"
questions = [{{ name = "comment", label = "Anything else?", type = "text" }}]
"""


class Planted:
    def __init__(self, field, mailbox):
        self.field, self.lab = field, field.lab
        create_study(self.lab, "study", FILE, {"experiment/index.html": PAGE})
        push_study(self.lab, "study", FILE.replace("Everywhere", "Version 2"))
        launch_unpiloted(self.lab)
        field.days = (0, 3)
        field.publish()
        self.owner, self.analyst = Researcher(field.app), Researcher(field.app, "analyst")
        self.token = accounts.new_token(self.lab, "script")
        listed = f"id,email\n{LABEL},{ADDRESS}\n{UNUSED},{UNUSED_ADDRESS}"
        self.key, self.unused_key = (each["key"] for each in field.add_people(listed))
        self.everyone = (ERASED, KEPT, LABEL, UNUSED, ADDRESS, UNUSED_ADDRESS)
        self.everyone += (self.key, self.unused_key)
        self.typed = " ".join(f"ProlificID_{each.upper()}" for each in self.everyone)
        self.reason = f"Same person as {SONA}, sub-{ERASED}-0: {self.typed}"

        # The first to play names the others before they are known.
        self.play(prolific_link(KEPT))
        self.play(prolific_link(ERASED))
        self.invitee = self.play(f"/s/study?key={self.key}")
        self.play(f"/s/study?sona_id={SONA}", f" and {SONA}").withdraw(reason=self.typed + SONA)
        self.meet_errors(mailbox)
        self.correct()

    def play(self, link, own=""):
        visitor, typed = Experimenter(self.field.app.test_client(), link=link), self.typed + own
        visitor.send([{"correct": True, "response": {"Q0": f"a\n{typed}", typed: 1}}] * 2)
        visitor.end(kept=json.dumps({"who": typed}))
        answer = visitor.answer(visitor.reach("form")[0])
        error = {"tab": 1, "number": 0, "kind": "error", "age_ms": 0, "detail": typed}
        for comment in ([typed], typed, f"Again, {typed}"):
            answer["data"]["answers"]["comment"] = comment
            visitor.save([answer], [error])
        assert visitor.finish().outcome == "finished"
        return visitor

    def meet_errors(self, mailbox):
        prolific, refusal = self.field.prolific, Refuse(400, f"{SONA} {KEPT} {ERASED} {ADDRESS}")
        for person in (KEPT, ERASED):
            prolific.submit(person, 0, "AWAITING REVIEW", None)
        mailbox.replies[ADDRESS] = f"550 {ADDRESS} of {LABEL} is not {ERASED}"
        prolific.fail("/messages/", refusal, refusal)
        self.field.tick(days=3, minutes=1)
        prolific.fail("/participants/", refusal)
        self.field.tick(minutes=2)
        batch = self.field.confirm()
        prolific.fail("/bonus-payments/", refusal)
        self.owner.post(f"{STUDY}/batches/{batch}/pay")
        assert KEPT in self.owner.read(f"{STUDY}/batches/{batch}")
        self.owner.post(f"{STUDY}/batches/{batch}/unpaid", checked="on")

    def correct(self):
        for who in (KEPT, ERASED, LABEL):
            self.act(who, "add-pay", wave=1, amount="1.00")
            self.act(who, "extend", wave=2, hours=1)
            self.act(who, "include")
        self.act(LABEL, "void", wave=1)
        # A refused form is kept, so that it can be shown again as it was typed.
        self.refused = refused = Page(self.owner, self.page(KEPT))
        assert ERASED in refused.press("Extend", wave=2, hours=-1, reason=self.reason).html
        assert holding(rows_by_table(self.lab), "refused") >= {"sent_forms"}

    def page(self, who):
        return f"{STUDY}/people/{self.field.person(who).subject}"

    def act(self, who, action, **form):
        said = self.owner.submit(self.page(who), action=action, reason=self.reason, **form)
        assert "Done" in said, said

    def write_off(self, *people):
        for who in people:
            for row in self.field.ledger(who):
                self.act(who, "write-off", row=row.id)

    def seen_by(self, role):
        """Every page within reach and every download, by address."""
        researcher = getattr(self, role, None) if role != "token" else None
        client = researcher.client if researcher else self.field.app.test_client()
        headers = {"Authorization": f"Bearer {self.token}"} if role == "token" else {}
        files = [*(f"{table}.csv" for table in (*all_tables(), "codebook")), "psych-ds.zip"]
        waiting = {"/", "/admin/", "/s/study", prolific_link("Nobody"), "/healthz"}
        waiting |= {f"{STUDY}/{page}" for page in ("file", "payments", "personal-links.csv")}
        waiting |= {f"/api/studies/study/{name}" for name in files}
        seen = {}
        while waiting:
            reply = client.get(path := waiting.pop(), headers=headers)
            assert reply.status_code < 500, path
            seen[path] = reply.data
            if reply.mimetype == "application/zip":
                with zipfile.ZipFile(io.BytesIO(reply.data)) as archive:
                    seen[path] = b"".join(map(archive.read, archive.namelist()))
            elif reply.mimetype == "text/html":
                links = re.findall(r'(?:href|hx-get)="(/admin[^"#]*)', reply.text)
                waiting |= set(map(unescape, links)) - seen.keys()
            reply.close()
        return seen

    def everything(self, caplog):
        found = rows_by_table(self.lab) | bytes_by_file(self.lab) | {"log": caplog.text.encode()}
        for role in ("owner", "analyst", "token", "stranger"):
            found |= {f"{role} {path}": held for path, held in self.seen_by(role).items()}
        return found


@pytest.mark.long
def test_no_id_or_address_spreads_and_erasing_and_unlinking_take_all_back(field, mailbox, caplog):
    caplog.set_level(logging.INFO, "cuewave")
    planted = Planted(field, mailbox)
    lab, owner, everyone = planted.lab, planted.owner, (*planted.everyone, SONA)
    replica = replace(lab, db=Database(lab.settings.database()), _versions={})

    def allow_list():
        with replica.db.read() as tx:
            return replica.file(tx, find_study(tx, "study")).prolific.filters[0]["selected_values"]

    found = planted.everything(caplog)
    assert holding(rows_by_table(lab), "[ID]") >= {
        *("participants", "sessions", "extensions", "ledger", "audit", "invitations"),
        *("responses", "entries", "events", "part_runs"),
    }
    places = holding(found, *everyone, LISTED)
    assert {"identities", "study_versions", f"owner {planted.page(KEPT)}"} <= places
    assert any(place.startswith("file ") for place in places)
    needed = ("identities", "study_versions", "file ", "owner ")
    assert {place for place in places if not place.startswith(needed)} == set()
    assert holding(found, *everyone) & {"owner /admin/audit", f"owner {STUDY}"} == set()
    assert allow_list() == [ERASED, KEPT, LISTED]
    assert exported(lab, "payments").query("kind == 'bonus'").amount.tolist() == [2] * 4

    planted.write_off(ERASED)
    page = planted.page(ERASED)
    assert "is erased" in owner.submit(f"{page}/erase", confirm=page.rpartition("/")[2])
    unused = field.rows(Identity, platform_id=UNUSED)[0].id
    assert "is removed" in owner.submit(f"{STUDY}/personal-links/remove", identity=unused)
    assert allow_list() == [KEPT, LISTED]
    assert holding({"reloaded": planted.refused.open().html.encode()}, ERASED) == set()
    # An editor that was open meanwhile, and a later reason, must not bring them back.
    push_study(lab, "study", FILE)
    planted.reason = f"Like {ERASED}"
    planted.act(KEPT, "exclude")
    gone = (ERASED, UNUSED, UNUSED_ADDRESS, planted.unused_key)
    assert holding(planted.everything(caplog), *gone) == set()

    planted.write_off(KEPT, LABEL, SONA)
    owner.post(f"{STUDY}/close")
    people = exported(lab, "participants")
    assert "is deleted" in owner.submit(f"{STUDY}/unlink", confirm="study")
    assert exported(lab, "participants").equals(people)
    planted.invitee.withdraw(reason=f"I was {LABEL}, at {ADDRESS}")
    assert "holds no platform IDs" in owner.read(f"{STUDY}/setup")
    assert holding(planted.everything(caplog), *everyone, LISTED) == set()
    assert allow_list() == []
    assert sorted(people.source) == ["direct", "prolific", "sona"]
    replica.db.engine.dispose()
