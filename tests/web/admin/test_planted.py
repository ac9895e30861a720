"""A marker is planted as platform ID, and markup in everything that anyone can type."""

import io
import re
import zipfile
from html import escape

import httpx
import pytest

from cuewave.conduct.simulation.people import DESKTOP
from cuewave.exports.catalogue import all_tables
from cuewave.operations import accounts
from tests.dashboard.cast import STUDY, arrive, page_of, ruled_study
from tests.support.servers import Gunicorn
from tests.support.studies import exported, exported_bytes, prolific_link
from tests.web.admin.researcher import Researcher

MARKER = "Marker0042Zebra"
MARKUP = """<img src=x onerror="planted()">'"""
TYPED = f"{MARKUP} I am {MARKER.lower()}."


@pytest.fixture
def owner(app, lab, client):
    ruled_study(lab, after=("comments",))
    visitor, owner = arrive(client, MARKER), Researcher(app)
    answer = visitor.answer(visitor.reach("form")[0])
    answer["data"]["answers"] = dict.fromkeys(answer["data"]["answers"], TYPED)
    visitor.save([answer], [{"tab": 1, "number": 0, "kind": "error", "age_ms": 0, "detail": TYPED}])
    visitor.finish()
    page = page_of(lab, MARKER)
    owner.post(page, action="include", reason=TYPED)
    owner.post(page, action="add-pay", wave=1, amount="1.00", reason=TYPED)
    visitor.withdraw(reason=TYPED)
    owner.post(page, action="void", wave=1, reason=TYPED)
    owner.post("/admin/access", label=MARKUP)
    owner.post(f"{STUDY}/wording", version=1, title=MARKUP, description=f"</textarea>{MARKUP}")
    return owner


def pages_within_reach(researcher):
    """Follows every link, and gives each page's HTML by its address."""
    pages, waiting = {}, {"/admin/"}
    while waiting:
        reply = researcher.get(path := waiting.pop())
        assert reply.status_code == 200, path
        pages[path] = "" if reply.mimetype == "image/png" else reply.text
        links = re.findall(r'(?:href|hx-get)="(/admin[^"]*)"', pages[path])
        waiting |= {link.replace("&amp;", "&") for link in links} - pages.keys()
    return pages


def test_the_id_is_in_no_export_but_payments(lab, owner):
    files = {table: exported_bytes(lab, table) for table in (*all_tables(), "codebook")}
    with zipfile.ZipFile(io.BytesIO(exported_bytes(lab, "psych-ds"))) as archive:
        files |= {name: archive.read(name) for name in archive.namelist()}
    holding = [name for name, held in files.items() if MARKER.lower().encode() in held.lower()]
    assert holding == ["payments"]
    assert exported(lab, "surveys").text[0] == f"{MARKUP} I am [ID]."


def test_no_page_shows_the_id_to_an_analyst(app, lab, owner):
    assert MARKER in owner.read(page_of(lab, MARKER))
    pages = pages_within_reach(Researcher(app, "analyst"))
    assert page_of(lab, MARKER) in pages
    assert [path for path, html in pages.items() if MARKER.lower() in html.lower()] == []


def test_markup_stays_text_on_every_page(lab, owner):
    pages = pages_within_reach(owner)
    pages["landing"] = owner.get(prolific_link(MARKER)).text
    pages["help"] = owner.get("/s/study").text
    pages["refusal"] = owner.get(f"{STUDY}/people/{MARKUP}").text
    assert [path for path, html in pages.items() if "<img src=x" in html] == []
    for path in (page_of(lab, MARKER), "/admin/audit", f"{STUDY}/wording", "landing", "refusal"):
        assert escape("<img src=x") in pages[path], path


@pytest.mark.long
def test_the_id_is_not_in_the_servers_log(lab, settings):
    """Even when the database fails on the very statement that holds it."""
    ruled_study(lab)
    token = accounts.new_token(lab, "script")
    with (
        Gunicorn(settings) as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=60) as web,
    ):

        def enter(pid):
            path, _, query = prolific_link(pid).partition("?")
            return web.post(f"{path}/enter?{query}", json={"device": DESKTOP}).status_code

        assert web.get(prolific_link(MARKER)).status_code == 200
        assert enter(MARKER) == 200
        assert web.get(prolific_link(MARKER, study="missing")).status_code == 404
        with lab.db.writing() as connection:
            connection.exec_driver_sql("ALTER TABLE identities RENAME TO mislaid")
        assert enter(f"{MARKER}2") >= 500
        web.get("/api/studies/study/participants.csv", headers={"Authorization": f"Bearer {token}"})
    log = server.log.read_text()
    assert "identities" in log
    assert MARKER.lower() not in log.lower()
    assert token not in log
