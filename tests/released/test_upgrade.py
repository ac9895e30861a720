"""What each release stored opens whole today, by an upgrade and from its backup."""

import csv
import io
import json
import re
import shutil
import tarfile
from datetime import datetime
from html import unescape
from pathlib import Path
from zipfile import ZipFile

import pytest
from sqlalchemy import JSON, MetaData, func, select

from cuewave.conduct.invitations import roster
from cuewave.conduct.lab import open_lab
from cuewave.conduct.prolific import account as prolific_account
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.core.clock import MovableClock
from cuewave.core.settings import Settings, sqlite_url
from cuewave.dashboard.server import all_users, working_tokens
from cuewave.operations.restoring import restore
from cuewave.operations.scheduler import tick
from cuewave.store.database import Database
from cuewave.store.invitations import Invitation
from cuewave.store.people import Identity
from cuewave.store.sessions import Session, StoredEntry, StoredResponse
from cuewave.web.app import create_app
from tests.released.differences import INTENDED, Export
from tests.support.prolific import FakeProlific
from tests.support.servers import wait_until
from tests.support.studies import exported_bytes, live_study
from tests.support.visitor import Visitor
from tests.web.admin.researcher import Researcher

ARCHIVES = sorted(Path(__file__).parent.glob("*/data.tar.xz"))


class Release:
    def __init__(self, archive, folder):
        with tarfile.open(archive) as packed:
            packed.extractall(folder, filter="data")
        self.revision, self.folder = archive.parent.name, folder
        self.facts = json.loads((folder / "facts.json").read_text())
        self.studies = sorted(path.name for path in (folder / "exports").iterdir())

    def copy_to_postgresql(self, url):
        """As that release would have had it there: its schema, and no later migration."""
        source, target = Database(sqlite_url(self.folder / "cuewave.sqlite")), Database(url)
        target.migrate(self.revision)
        with source.reading() as old, target.writing() as new:
            theirs = MetaData()
            theirs.reflect(old, only=lambda name, _: name != "alembic_version")
            for table in theirs.sorted_tables:
                for column in table.c:
                    if isinstance(column.type, JSON):
                        column.type.none_as_null = True
                if rows := old.execute(select(table)).mappings().all():
                    new.execute(table.insert(), rows)
                if rows and "id" in table.c:
                    sequence = func.pg_get_serial_sequence(table.name, "id")
                    new.execute(select(func.setval(sequence, func.max(table.c.id))))
        source.engine.dispose()
        target.engine.dispose()


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda archive: archive.parent.name)
def release(request, tmp_path_factory):
    return Release(request.param, tmp_path_factory.mktemp("release"))


@pytest.fixture(params=[False, True], ids=["upgraded", "restored"])
def restored(request):
    return request.param


@pytest.fixture
def clock(release):
    return MovableClock(datetime.fromisoformat(release.facts["now"]))


@pytest.fixture
def database_url(request, engine):
    if engine == "sqlite":
        yield None
    else:
        with request.getfixturevalue("postgres").database() as url:
            yield url


@pytest.fixture
def prolific(clock):
    with FakeProlific(clock) as stand_in:
        yield stand_in


@pytest.fixture
def lab(release, restored, database_url, clock, prolific, tmp_path):
    shutil.copy(release.folder / "secret", tmp_path)
    if database_url and not restored:
        release.copy_to_postgresql(database_url)
    elif not restored:
        shutil.copy(release.folder / "cuewave.sqlite", tmp_path)
    settings = Settings(home=tmp_path, database_url=database_url, prolific_url=prolific.url)
    lab = open_lab(settings, clock)
    if restored:
        restore(lab, release.folder / "backup.sqlite")
    yield lab
    lab.db.engine.dispose()


def read_rows(content):
    reader = csv.DictReader(io.StringIO(content.decode(), newline=""))
    return list(reader), reader.fieldnames


def psych_ds_tables(content):
    with ZipFile(io.BytesIO(content)) as archive:
        names = (re.fullmatch(r"data/.*-(\w+)_data\.csv", name) for name in archive.namelist())
        return {name[1]: archive.read(name[0]) for name in names if name}


def exports_then_and_now(release, lab):
    for study in release.studies:
        folder = release.folder / "exports" / study
        for label, selection in release.facts["selections"].items():
            for path in sorted((folder / label).glob("*.csv")):
                now = exported_bytes(lab, path.stem, study, **selection)
                yield (study, label, path.stem), path.read_bytes(), now
        now = psych_ds_tables(exported_bytes(lab, "psych-ds", study))
        for table, then in psych_ds_tables((folder / "psych-ds.zip").read_bytes()).items():
            yield (study, "psych-ds", table), then, now[table]


def differences(release, export, then, now):
    (old, columns), (new, new_columns) = read_rows(then), read_rows(now)
    if [name for name in new_columns if name in columns] != columns:
        yield f"{export}: the columns were {columns}, and are {new_columns}"
        return
    if export.table == "codebook":
        # Its wording is documentation, and may be improved.
        was, is_ = ({(row["table"], row["column"]) for row in rows} for rows in (old, new))
        yield from (f"{export} lacks {entry}" for entry in sorted(was - is_))
        return
    for change in INTENDED[release.revision]:
        for row in filter(None, old):
            change(export, row)
    expected = [row for row in old if row]
    if len(expected) != len(new):
        yield f"{export} has {len(new)} rows, not {len(expected)}"
        return
    for wanted, found in zip(expected, new, strict=True):
        for name in (name for name in columns if wanted[name] != found[name]):
            yield f"{export}, {wanted['subject']}: {name} is {found[name]!r}, not {wanted[name]!r}"


@pytest.mark.long
def test_every_exported_value_is_what_the_release_exported(release, restored, lab):
    found, lines = [], 0
    for where, then, now in exports_then_and_now(release, lab):
        found += differences(release, Export(*where, restored), then, now)
        lines += then.count(b"\n")
    assert lines > 1000
    assert not found, "\n".join(found[:25])


@pytest.mark.long
def test_the_owner_signs_in_as_before_and_every_page_opens(release, lab, app):
    owner = Researcher(app, role=None)
    assert owner.sign_in(**release.facts["owner"]).status_code == 303
    waiting, seen = ["/admin/"], {"/admin/"}
    while waiting:
        reply = owner.get(waiting.pop(), follow_redirects=True)
        assert reply.status_code == 200, reply.request.full_path
        if reply.mimetype == "text/html":
            links = set(map(unescape, re.findall('href="(/admin/[^"#]*)', reply.text))) - seen
            waiting += links
            seen |= links
    for study in release.studies:
        people, _ = read_rows(exported_bytes(lab, "participants", study))
        pages = ["payments", "recruitment", *(f"people/{each['subject']}" for each in people)]
        assert {f"/admin/studies/{study}/{page}" for page in pages} <= seen


def test_the_export_token_and_the_prolific_token_still_work(release, lab, client):
    headers = {"Authorization": f"Bearer {release.facts['token']}"}
    reply = client.get("/api/studies/robots/sessions.csv", headers=headers)
    assert reply.data == exported_bytes(lab, "sessions", "robots")
    with lab.db.read() as tx:
        study = find_study(tx, "robots")
    with prolific_account.client(lab, study.id) as api:
        assert api.create_group("A group", "workspace1")


def test_everyone_keeps_the_studies_that_they_had_and_gets_no_later_one(release, lab):
    live_study(lab, name="later")
    assert [(user.role, studies) for user, studies in all_users(lab)] == [
        ("analyst", release.studies),
        ("administrator", []),
    ]
    assert [studies for _, studies in working_tokens(lab)] == [release.studies]


def stored_answers(lab, token):
    with lab.db.read() as tx:
        session = tx.scalar(select(Session).filter_by(token=token))
        responses = tx.scalars(select(StoredResponse).filter_by(session_id=session.id))
        entries = tx.scalars(select(StoredEntry).filter_by(session_id=session.id))
        found = {(each.seq, None): each.data for each in responses if not each.flag}
        return session, found | {(each.seq, each.number): each.data for each in entries}


def queued_answers(under_way):
    responses = under_way["save"]["responses"]
    return {(each["seq"], each.get("entry")): each["data"] for each in responses}


def test_a_save_queued_before_the_upgrade_is_stored_and_its_session_finishes(release, lab):
    client = create_app(lab).test_client()
    lab.clock.advance(minutes=2)
    assert release.facts["under_way"]
    for each in release.facts["under_way"]:
        visitor, token = Visitor(client, each["link"]), each["save"]["token"]
        queued = queued_answers(each)
        _, before = stored_answers(lab, token)
        assert not before.keys() & queued.keys()
        assert visitor.post("/play/save", each["save"])["live"]
        assert visitor.enter(token).finish().outcome == "finished"
        assert visitor.code
        session, after = stored_answers(lab, token)
        assert session.status == "finished"
        for key, data in (before | queued).items():
            assert data.items() <= after[key].items()


@pytest.mark.parametrize("restored", [False], ids=["upgraded"])
@pytest.mark.long
def test_todays_page_sends_what_the_releases_page_left_in_storage(release, lab, server, page):
    for each in release.facts["under_way"]:
        page.goto(server + each["link"])
        for key, value in each["storage"].items():
            page.evaluate(
                "([key, text]) => localStorage.setItem(key, text)", [key, json.dumps(value)]
            )
        page.reload()
        page.click("#begin")
        token, queued = each["save"]["token"], queued_answers(each)
        wait_until(lambda: queued.keys() <= stored_answers(lab, token)[1].keys())  # noqa: B023
        _, stored = stored_answers(lab, token)
        assert all(data.items() <= stored[key].items() for key, data in queued.items())


first_release = pytest.mark.parametrize("release", ARCHIVES[:1], indirect=True, ids=["0001"])


@first_release
@pytest.mark.parametrize("restored", [False], ids=["upgraded"])
def test_messages_that_the_first_release_may_have_sent_are_not_sent_again(lab, prolific):
    dropped, died = "5eed00000000000000000007", "5eed0000000000000000000e"
    query = select(Identity.platform_id, Invitation.state).join(Invitation).filter_by(wave=2)
    with lab.db.read() as tx:
        assert dict(tx.execute(query).all())["P-001"] == "pending"
    lab.clock.advance(hours=1)
    tick(lab)
    with lab.db.read() as tx:
        states = dict(tx.execute(query).all())
    assert (states[dropped], states[died]) == ("unknown", "unknown")
    assert not {dropped, died} & {each["recipient_id"] for each in prolific.messages}


@first_release
def test_an_accent_stored_by_the_first_release_matches_either_spelling(lab):
    listed = "id,email\nREN\u00c9E,r@example.org\nZoe\u0308,z@example.org"
    changes = roster.store_people(lab, "robots", roster.read_roster(listed.encode(), "The list"))
    assert (changes.new_keys, changes.addresses_added) == ([], 2)
    with lab.db.read() as tx:
        addresses = dict(tx.execute(select(Identity.platform_id, Identity.email)).all())
    # The release took these last two for different people, and they stay so.
    spellings = ("Rene\u0301e", "Zoe\u0308", "Zo\u00eb")
    assert [addresses[each] for each in spellings] == ["r@example.org", "z@example.org", None]
