"""Amending from the dashboard."""

import io
import re
from html import unescape
from zipfile import ZipFile

from tests.support.amendments import edited, propose
from tests.support.experiments import PAGE, Experimenter, own_study, scored
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher

STUDY = "/admin/studies/study"


def zipped(page):
    with ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("index.html", page)
    return io.BytesIO(content.getvalue()), "task.zip"


def test_a_zip_and_a_rule_are_shown_piloted_and_made_once(lab, app, client):
    own_study(lab)
    Experimenter(client, "P1").complete(scored(True, False))
    page = Page(Researcher(app), f"{STUDY}/amend")
    upload = {"zip:experiment": zipped(PAGE + b"\n<b>mended</b>")}
    page.press("Show the difference", text=edited(lab), reason="A <i>bug</i>", **upload)
    assert "+&lt;b&gt;mended&lt;/b&gt;" in page.html
    assert "No pilot has reached its end yet" in page.text
    link = unescape(re.search(r'href="([^"]*amendment=2)"', page.html)[1])
    Experimenter(client, link=f"{link}&who=a").complete(scored(True))

    # The zip need not be chosen again, and its pilot still counts.
    laxer = edited(lab, ("below = 0.6", "below = 0.5"))
    page.open(f"{STUDY}/amend").press("Show the difference", text=laxer, reason="A <i>bug</i>")
    assert "becomes included Day 0, accuracy: failed (exclude) → passed, at 0.5" in page.text
    assert "task reached the end" in page.text
    click = page.filled("Make the amendment")
    page.send(click).send(click)
    assert page.text.count("Changed experiment/index.html.") == 1
    assert "1 person became included, and 0 left out. 1 1 included 0 0 included" in page.text
    assert "A &lt;i&gt;bug&lt;/i&gt;" in page.html
    assert "first-verdicts.csv" in page.open(f"{STUDY}/exports").text


def test_a_refusal_keeps_what_was_typed_and_a_proposal_can_be_dropped(lab, app):
    own_study(lab)
    page, lower = Page(Researcher(app), f"{STUDY}/amend"), edited(lab, ("0.80\n", "0.70\n"))
    page.press("Show the difference", text=lower, reason="To save money")
    assert "people were promised 0.80" in page.text
    assert "base_pay = 0.70" in page.text
    assert "To save money</textarea>" in page.html
    assert "Give a reason" in page.press("Show the difference", text=lower, reason=" ").text
    assert "nothing to amend" in page.press("Show the", text=edited(lab), reason="None").text
    page.press("Show the difference", text=lower.replace("0.70", "0.90"), reason="More")
    make = page.filled("Make the amendment")
    assert "An amendment is proposed" in page.researcher.read(f"{STUDY}/setup")
    assert "An amendment is proposed" not in page.press("Drop it").text
    assert "has been dropped" in page.send(make).open(f"{STUDY}/setup").text


def test_an_analyst_cannot_amend(lab, app):
    own_study(lab)
    preview, analyst = propose(lab, ("0.80\n", "0.90\n")), Researcher(app, "analyst")
    form = {"proposal": preview.version, "fingerprint": preview.fingerprint}
    replies = [analyst.get(f"{STUDY}/{page}") for page in ("amend", "amendment")]
    replies += [analyst.post(f"{STUDY}/amendment/{act}", **form) for act in ("make", "drop")]
    assert [reply.status_code for reply in replies] == [403] * 4
