"""Mended scripts, raises and added waves."""

import io
from urllib.parse import parse_qsl, urlsplit
from zipfile import ZipFile

import pytest
from sqlalchemy import select

from cuewave.conduct.amendments.proposing import drop_proposal
from cuewave.conduct.prolific import studies as prolific_studies
from cuewave.conduct.simulation.rehearsals import rehearsal_warning
from cuewave.conduct.studies.lifecycle import find_study, push_study
from cuewave.conduct.studies.versions import prune_drafts
from cuewave.errors import Refusal
from cuewave.operations.backups import back_up_now
from cuewave.operations.restoring import restore
from cuewave.store.access import AuditEntry
from cuewave.study.parsing import read_study
from tests.support.amendments import amend, confirm, edited, propose
from tests.support.experiments import PAGE, Experimenter, own_study, scored
from tests.support.studies import exported, exported_bytes, prolific_link
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]

STUDY = "/admin/studies/study"
DAY_7 = '[[waves]]\nday = 7\nbase_pay = 3.00\nparts = ["robot"]\n'


def mended(word):
    return {"experiment/index.html": PAGE + f"\n<!-- {word} -->".encode()}


def page_of(client, player):
    return client.get(f"{player.folder_url}index.html").text


def pilot(client, preview):
    return Experimenter(client, link=f"{preview.pilot_links[0]}&who=a{preview.version}")


def test_a_mended_script_is_piloted_first_and_sessions_under_way_keep_theirs(lab, client):
    own_study(lab)
    early = Experimenter(client, "P1")
    preview = propose(lab, files=mended("mended"))
    assert preview.files[0].lines[-1] == "+<!-- mended -->"
    with pytest.raises(Refusal, match="No pilot has reached its end"):
        confirm(lab, preview)

    tester = pilot(client, preview)
    assert "mended" in page_of(client, tester)
    sneaking = Experimenter(client, link=prolific_link("P2", amendment=preview.version))
    assert "mended" not in page_of(client, sneaking)
    tester.complete(scored(True))
    assert rehearsal_warning(lab, "study") is None

    amend(lab, files=mended("mended"))
    assert "mended" not in page_of(client, early.reload())
    late = Experimenter(client, "P3")
    assert "mended" in page_of(client, late)
    early.complete(scored(True))
    late.complete(scored(True))
    assert sorted(exported(lab, "sessions").amendment) == [0, 0, 1]
    readme = ZipFile(io.BytesIO(exported_bytes(lab, "psych-ds"))).read("README.md")
    assert readme.endswith(b"1. Changed experiment/index.html.\n")


def test_a_pilot_of_another_proposal_does_not_count_and_only_its_files_are_pruned(lab, client):
    own_study(lab)
    first = propose(lab, files=mended("one"))
    pilot(client, first).complete(scored(True))
    second = propose(lab, files=mended("two"))
    assert "changed since a pilot" in second.blockers[0].message
    assert client.get(f"{first.pilot_links[0]}&who=b").status_code == 400
    pilot(client, second).complete(scored(True))
    confirm(lab, second)
    waiting = propose(lab, files=mended("three"))
    with lab.db.read() as tx:
        study = find_study(tx, "study")
    assert prune_drafts(lab, study) == [first.version]
    assert "three" in page_of(client, pilot(client, waiting))


def test_the_ethics_page_does_not_take_a_pilot_for_a_platform(lab, client, app):
    own_study(lab)
    pilot(client, propose(lab, files=mended("mended"))).complete(scored(True))
    said = Researcher(app).read(f"{STUDY}/ethics")
    assert "For people from Prolific" in said
    assert "Rehearsal" not in said


def test_what_an_amendment_copies_from_npm_is_pinned_and_listed(lab, client, app, npm):
    def page(*names):
        return "".join(f'<script src="https://unpkg.com/{n}"></script>' for n in names).encode()

    npm.publish("one", "1.0.0", {"index.js": "1"}, main="index.js")
    own_study(lab, files={"index.html": page("one") + PAGE})
    npm.publish("one", "1.1.0", {"index.js": "1.1"}, main="index.js")
    npm.publish("@lab/two", "2.0.0", {"index.js": "2"}, main="index.js")
    preview = propose(lab, files={"experiment/index.html": page("one", "@lab/two") + PAGE})
    pilot(client, preview).complete(scored(True))
    confirm(lab, preview)
    said = Researcher(app).read(f"{STUDY}/methods")
    assert "were pinned to one 1.0.0, and served" in said
    assert "From amendment 1 on, it used @lab/two 2.0.0, one 1.0.0." in said


def test_a_push_points_to_amending_and_records_a_raise(field):
    lab = field.launch().lab
    with pytest.raises(Refusal, match="cuewave study amend study DIR --reason TEXT"):
        push_study(lab, "study", edited(lab, add=DAY_7))
    field.finish("P1")
    push_study(lab, "study", edited(lab, ("Robots", "Droids")))
    push_study(lab, "study", edited(lab, ("4.00", "4.50")))
    said = Researcher(field.app).read(f"{STUDY}/methods")
    assert said.count("Saved without a reason") == 1
    assert "base_pay of day 0 from 4.00 to 4.50. 1 1 included 0 0 included" in said


def test_an_added_wave_is_for_those_whose_window_has_not_passed(field):
    field.launch(days=(0,)).publish()
    for who, days in (("passed", 2), ("open", 0), ("withdrew", 7), ("later", 1)):
        field.finish(who)
        field.clock.advance(days=days)
    with field.correct("withdrew") as correction:
        correction.withdraw(delete_data=False)
    notes = " ".join(amend(field.lab, add=DAY_7).notes)
    assert "opens later for 1 and is open at once for 1. For 1 its window has passed" in notes
    # 4.00 and 3.00 of base pay, and 1.50 for each run of the robots.
    assert "One person costs at most $10.00, where it was $5.50." in notes

    owner, field.days = Researcher(field.app), (0, 7)
    assert "Day 7 has no draft on Prolific yet" in owner.read(STUDY)
    prolific_studies.create_drafts(field.lab, "study", 10)
    prolific_studies.publish(field.lab, "study", 2)
    field.tick(minutes=2)
    assert field.messaged() == ["open"]
    assert field.enter("passed", 7).name == "too-late"
    assert field.finish("open", 7).handback.code in owner.read(f"{STUDY}/recruitment")
    assert ("base", 300, "owed") in field.standing("open")
    # The one who withdrew is due, as for any wave. The one who was never asked is not.
    assert "1 of 2 (50" in owner.read(f"{STUDY}/methods")


def test_the_preview_counts_the_windows_that_open_again(lab, client):
    own_study(lab)
    Experimenter(client, "long-ago").complete(scored(True))
    lab.clock.advance(days=10)
    for who, right in (("came", True), ("missed", True), ("excluded", False)):
        Experimenter(client, who).complete(scored(right))
    lab.clock.advance(days=3)
    Experimenter(client, "came", day=3).complete(scored(True))
    Experimenter(client, "still-open").complete(scored(True))
    lab.clock.advance(days=3, hours=1)
    longer = ("day = 3\n", "day = 3\nwindow_hours = 96\n")
    notes = propose(lab, longer).notes
    assert notes[-1] == "Day 3 opens again for 1 person whose window had closed."
    notes = propose(lab, longer, ("below = 0.6", "below = 0")).notes
    assert notes[-1].endswith("before the correction, which takes in 1 person and leaves out 0.")


def test_an_added_wave_with_a_new_part_can_be_raised_and_exported(field):
    field.launch(days=(0,)).finish("P1")
    lab, part = field.lab, ("rules =", 'parts.feeling = { type = "mood" }\nrules =')
    wave = DAY_7.replace('"robot"', '"feeling"')
    with pytest.raises(Refusal, match=r"Day 7 pays \$0.60 an hour"):
        amend(lab, part, add=wave.replace("3.00", "0.01"))
    amend(lab, part, add=wave)
    amend(lab, ("3.00", "3.25"))
    field.clock.advance(days=7)
    field.visitor("day=7&PROLIFIC_PID=P1&SESSION_ID=s7").finish()
    assert field.standing("P1")[-2:] == [("base", 300, "owed"), ("raise", 25, "held")]
    assert "Day 7's base pay was raised from $3.00" in Researcher(field.app).read(f"{STUDY}/setup")
    sessions = exported(lab, "sessions")
    assert sessions.filter(like="feeling_").iloc[:, 0].isna().tolist() == [True, False]
    assert sessions.amendment.tolist() == [0, 2]


@pytest.mark.long
def test_amendments_are_in_the_audit_log_and_in_backups(field):
    field.launch().finish("P1", right=3)
    amend(field.lab, ("below = 0.5", "below = 0.8"), reason="As  preregistered\n")
    tables = {each: exported_bytes(field.lab, each) for each in ("sessions", "first-verdicts")}
    backup = back_up_now(field.lab)
    amend(field.lab, ("below = 0.8", "below = 0.1"))
    assert restore(field.lab, backup, replace=True).amendments_undone == [
        "study: Changed `below` of the rule accuracy from 0.8 to 0.1."
    ]
    assert {each: exported_bytes(field.lab, each) for each in tables} == tables
    with field.lab.db.read() as tx:
        made = select(AuditEntry.detail).filter_by(action="amended the study")
        assert tx.scalar(made.order_by(AuditEntry.id)) == "amendment 1, version 2: As preregistered"


def test_a_proposed_wave_can_be_piloted_and_breaks_no_page_if_it_is_never_made(field):
    field.launch(days=(0,))
    part = ("rules =", 'parts.feeling = { type = "mood" }\nrules =')
    wave = DAY_7.replace('"robot"', '"feeling", "robot"')
    preview, field.file = propose(field.lab, part, add=wave), read_study(edited(field.lab, part))
    field.finish(dict(parse_qsl(urlsplit(preview.pilot_links[7]).query)), day=7)
    drop_proposal(field.lab, "study", preview.version)
    sessions = exported(field.lab, "sessions", rehearsal=True)
    assert sessions[["day", "status"]].to_numpy().tolist() == [[7, "finished"]]
    assert "1 pilot went through an earlier design" in rehearsal_warning(field.lab, "study")
    owner, person = Researcher(field.app), f"/people/{sessions.subject[0]}"
    for page in ("", "/people", person, "/payments", "/methods", "/figures", "/setup"):
        assert owner.get(f"{STUDY}{page}?data=rehearsal").status_code == 200, page
