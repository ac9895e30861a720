"""The manual as the dashboard serves it."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import urldefrag, urljoin

import pytest
from selectolax.lexbor import LexborHTMLParser

from cuewave.web.admin import manual
from cuewave.web.app import create_app
from cuewave.web.manual import pages
from tests.support.studies import live_study
from tests.web.admin.researcher import Researcher

pytestmark = pytest.mark.sqlite_is_enough

DOCS = Path(__file__).parents[3] / "docs"
FRONT = "/admin/manual/"


def crawl(reader, starts):
    """Gives the anchors of everything in the manual that can be reached from those addresses."""
    anchors, waiting = {}, [(start, "the dashboard") for start in starts]
    while waiting:
        link, source = waiting.pop()
        address, anchor = urldefrag(link)
        if address not in anchors:
            reply = reader.get(address, buffered=True)
            assert reply.status_code == 200, (link, source)
            page = LexborHTMLParser(reply.text if reply.mimetype == "text/html" else "")
            anchors[address] = {each.attrs["id"] for each in page.css("[id]")}
            found = [each.attrs["href"] for each in page.css("main a")]
            inside = [each for each in found if not re.match("https?:|tel:|mailto:", each)]
            inside += [each.attrs["src"] for each in page.css("main img")]
            assert all(each.startswith((FRONT, "#")) for each in inside), address
            assert not page.css("[style]"), address
            waiting += [(urljoin(address, each), address) for each in inside]
        assert not anchor or anchor in anchors[address], (link, source)
    return anchors


def test_every_link_anchor_and_picture_resolves_and_every_file_is_reached(app):
    guides = [*manual._GUIDE_OF_A_TAB.values(), *manual._GUIDE_OF_A_VIEW.values()]
    reached = crawl(Researcher(app, "analyst"), [FRONT + each for each in ("", *guides)])
    files = {path.relative_to(DOCS).as_posix() for path in DOCS.rglob("*.*")} - {"index.md"}
    assert {FRONT + name.removesuffix(".md") for name in files} - set(reached) == set()
    assert {f"admin.{view}" for view in manual._GUIDE_OF_A_VIEW} <= set(app.view_functions)


def test_each_page_of_the_dashboard_links_to_its_guide(app, lab):
    live_study(lab)
    researcher = Researcher(app)

    def guide(address):
        links = LexborHTMLParser(researcher.get(address).text).css("header a")
        [found] = [each.attrs["href"] for each in links if each.text() == "Help with this page"]
        return found.removeprefix(FRONT)

    tabs = LexborHTMLParser(researcher.get("/admin/studies/study").text).css(".tabs a")
    guides = {tab.text(): guide(tab.attrs["href"]) for tab in tabs}
    assert len(guides) > 7 and all(guides.values())
    assert guides["Payments"] == "payments"
    assert guide("/admin/studies/study/amend") == "amendments"
    assert guide("/admin/backups") == "backups"


def test_links_keep_the_servers_path_prefix(lab):
    researcher = Researcher(create_app(lab))
    settings = lab.settings.model_copy(update={"public_url": "http://localhost/lab"})
    client = create_app(replace(lab, settings=settings)).test_client()
    client.set_cookie("cuewave", researcher.client.get_cookie("cuewave").value)
    page = client.get(f"{FRONT}robot-study").text
    assert f'src="/lab{FRONT}images/robot-task.png"' in page
    assert f'href="/lab{FRONT}analysis"' in page


@pytest.mark.parametrize("address", ["missing", "images", "payments.md", "../../pyproject.toml"])
def test_nothing_but_the_manual_is_served(app, address):
    assert Researcher(app).get(FRONT + address).status_code == 404


def test_text_stays_text_repeated_headings_differ_and_source_files_are_not_linked():
    text = "# A `b`?\n## A b\n<i> [api](../static/src/api.ts) [pay](../docs/payments.md#batches)\n"
    page = pages._rendered("docs/some.md", "/m/", text + "```html\n<b>\n```")
    assert [heading.anchor for heading in page.headings] == ["a-b", "a-b-1"]
    assert '<p>&lt;i&gt; api <a href="/m/payments#batches">pay</a></p>' in page.html
    assert "<code>&lt;b&gt;</code>" in page.html
