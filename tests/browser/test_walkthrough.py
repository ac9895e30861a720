"""Follows docs/walkthrough.md in the real demo. With `--save-pictures`, renews its pictures."""

import io
import os
import re
import shlex
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from cuewave.conduct.lab import Lab
from cuewave.core.clock import MovableClock
from cuewave.core.settings import Settings
from cuewave.store.database import Database
from cuewave.web.app import create_app
from tests.browser.browsers import ROOT
from tests.browser.participant import Participant, fill_questionnaire
from tests.browser.test_dashboard_journey import press
from tests.browser.test_setup_forms import fill
from tests.support.servers import Gunicorn, wait_until
from tests.support.studies import exported
from tests.support.visitor import Visitor

GUIDE = ROOT / "docs" / "walkthrough.md"
TEXT = GUIDE.read_text("utf-8")
OPTIONS, ITEMS = re.findall(r"```text\n(.*?)\n```", TEXT, re.DOTALL)
# So tall that a form's Save bar, at the foot of the window, is in no picture.
WINDOW = {"width": 1100, "height": 1300}
MARGIN = 6

_BOX = """(each) => {
  const { left, top, right, bottom } = each.getBoundingClientRect();
  return [left + scrollX, top + scrollY, right + scrollX, bottom + scrollY];
}"""


class Reader:
    """Keeps the words that each step showed, and the pictures that were taken."""

    def __init__(self, page):
        self.page, self.seen, self.pictures = page, "", {}

    def look(self):
        self.page.wait_for_load_state()
        self.seen += " ".join(self.page.inner_text("body").split())

    def press(self, name):
        self.look()
        press(self.page, name)

    def follow(self, name):
        self.look()
        self.page.get_by_role("link", name=name, exact=True).first.click()

    def save(self):
        self.press("Save")
        expect(self.page.get_by_role("status").last).to_contain_text("Saved")

    def card(self, heading):
        return self.page.locator(".card", has=self.page.locator("h2", has_text=heading)).first

    def picture(self, name, *parts, height=900):
        """Of the box around those parts of the page."""
        self.look()
        lefts, tops, rights, bottoms = zip(*(each.evaluate(_BOX) for each in parts), strict=True)
        x, y = max(min(lefts) - MARGIN, 0), max(min(tops) - MARGIN, 0)
        size = {"width": max(rights) + MARGIN - x, "height": min(max(bottoms) + MARGIN - y, height)}
        self.pictures[name] = self.page.screenshot(full_page=True, clip={"x": x, "y": y, **size})

    def end_step(self, number):
        """Whatever the step names in bold, or shows in a picture, was there."""
        self.look()
        [step] = [each for each in TEXT.split("\n## ") if each.startswith(f"{number}. ")]
        named = re.findall(r"\*\*(.+?)\*\*", " ".join(step.split()))
        assert [each for each in named if each not in self.seen] == []
        assert set(re.findall(r"walkthrough/(.+?)\.png", step)) <= self.pictures.keys()
        self.seen = ""


def start(reader, demo):
    page = reader.page
    printed = wait_until(
        lambda: re.search(r"E-mail: +(\S+)\s+Password: (\S+)", demo.log.read_text())
    )
    page.goto(demo.url)
    reader.picture("demo", page.locator(".card"))
    reader.follow("Open the dashboard")
    fill(page, **{"E-mail": printed[1]}, Password=printed[2])
    reader.press("Sign in")


def create(reader):
    page = reader.page
    reader.follow("Studies")
    page.get_by_label("Name, for its links").fill("anxiety")
    page.get_by_role("radio", name="robot-case-control").check()
    reader.picture("new-study", reader.card("New study"))
    reader.press("Create the study")
    expect(page.get_by_role("button", name="Launch")).to_be_disabled()
    for who in ("gad7.total is 10 or more", "gad7.total is 4 or less"):
        expect(page.locator(".fork")).to_contain_text(who)
    reader.picture("picture", page.locator(".picture"), height=1200)


def complete(reader):
    page = reader.page
    for name in ("bisbas out of day 0", "dass out of day 0", "dass out of day 14"):
        reader.press(f"Take {name}")
        expect(page.get_by_role("button", name=f"Take {name}")).to_have_count(0)
    reader.follow("Title, language and contact")
    fill(page, Name="The learning lab", **{"E-mail": "lab@example.org"})
    reader.save()
    reader.follow("consent")
    fill(page, Text="This is a practice study.")
    reader.save()
    reader.follow("gad7")
    fill(page, Options=OPTIONS, Items=ITEMS)
    expect(page.frame_locator("iframe").get_by_text(ITEMS.splitlines()[0])).to_be_visible()
    reader.picture("questionnaire", page.locator(".beside-preview"), height=950)
    reader.save()
    reader.follow("Sorted into groups")
    for places in page.get_by_label("People to keep").all():
        places.fill("40")
    reader.picture("groups", page.get_by_role("group", name="Group 1", exact=True))
    reader.save()


def answers(shown, to_each_item):
    """The attention item, which is none of ours, gets its right answer."""
    return [to_each_item * (item in ITEMS) for item in shown["items"]]


def try_out(reader, lab):
    page = reader.page

    def worry(pilot, trial):
        return fill_questionnaire(pilot, trial, answers(trial["show"], 3))

    pilot = Participant(page.context.new_page(), {"questionnaire": worry})
    pilot.begin(page.get_by_role("link", name="Pilot day 0").get_attribute("href"))
    assert pilot.play(until=lambda trial: trial["part"] == "robot")
    pilot.page.close()

    reader.card("Rehearse").get_by_label("People").fill("120")
    reader.press("Rehearse")
    expect(page.get_by_role("link", name="See the rehearsal")).to_be_visible(timeout=300_000)
    reader.follow("See the rehearsal")
    expect(reader.card("Groups")).to_contain_text("of 40 wanted")
    people = exported(lab, "participants", "anxiety", rehearsal=True)
    careless = people.query("true_careless == 1").group.value_counts()
    assert careless["anxious"] > 2 * careless.get("comparison", 0)
    reader.picture("rehearsal", reader.card("Flow"), reader.card("Groups"))


class Volunteer(Visitor):
    """Gives one answer to all seven items. A simulated person does the rest."""

    def __init__(self, client, link, to_each_item):
        super().__init__(client, link)
        self.to_each_item = to_each_item

    def answer(self, trial):
        given = super().answer(trial)
        if trial["part"] == "gad7":
            given["data"]["answers"] = answers(trial["show"], self.to_each_item)
        return given


def launch(reader, lab):
    page = reader.page
    reader.follow("Setup")
    expect(page.get_by_text("Nothing blocks a launch")).to_be_visible()
    reader.press("Launch")
    reader.picture("launch", page.locator("#question"))
    reader.press("Yes, go ahead")
    reader.follow("Recruitment")
    page.get_by_label("Paste e-mail addresses").fill("me\nanna\nben")
    reader.press("Add these people")
    page.get_by_text("Latest unused links").click()
    reader.picture("links", reader.card("Personal links"))
    links = reader.card("Personal links").locator("code", has_text="?key=").all_inner_texts()
    client = create_app(lab).test_client()
    people = [Volunteer(client, *each) for each in zip(links, (3, 0, 1), strict=True)]
    assert [each.finish().outcome for each in people] == ["finished", "finished", "ineligible"]


def pay(reader, lab):
    page = reader.page
    reader.follow("Payments")
    reader.picture("payments", page.locator(".study-head"), reader.card("Waiting to be paid"))
    reader.press("Review")
    reader.press("Confirm")
    with page.expect_download() as download:
        reader.press("Download the list")
    [for_time, *earned] = sorted(pd.read_csv(download.value.path()).amount)
    accuracy = exported(lab, "robot-trials", "anxiety").groupby("subject").accuracy.mean()
    assert earned == pytest.approx(sorted(4.40 + 1.50 * accuracy), abs=0.0051)
    assert 0 < for_time < 1
    reader.press("Mark as paid")
    reader.press("Yes, go ahead")
    expect(page.get_by_role("status")).to_contain_text("Marked as paid")
    reader.picture("paid", reader.card("Batch"))
    assert set(exported(lab, "payments", "anxiety").state) == {"paid"}


def analyse(reader, home, folder):
    page = reader.page
    reader.follow("Exports")
    reader.follow("Rehearsal")
    with page.expect_download(timeout=120_000) as download:
        reader.follow("robot-report.html")
    download.value.save_as(folder / "robot-report.html")
    page.goto((folder / "robot-report.html").as_uri())
    reader.picture("report", page.locator("figure", has_text="Learning curves").first)

    [command] = re.findall(r"^cuewave .*", TEXT, re.MULTILINE)
    variables = os.environ | {"CUEWAVE_HOME": str(home)}
    words = [sys.executable, "-m", *shlex.split(command)]
    subprocess.run(words, cwd=folder, env=variables, check=True)
    page.goto((folder / "result" / "report.html").as_uri())
    answer = page.locator("p", has_text="The best estimate")
    reader.picture("result", page.locator("h1"), answer)
    effects = pd.read_csv(folder / "result" / "effects.csv").set_index("parameter")
    bias = effects.loc["pavlovian_bias"]
    assert (bias.level, bias.reference) == ("anxious", "comparison")
    assert bias.lower < 0 < bias.upper
    assert "in the group “anxious”, compared with “comparison”" in answer.inner_text()
    assert "That is inconclusive" in answer.inner_text()


def keep(name, picture):
    """With a palette, a picture is a third of the size."""
    path = GUIDE.parent / "images" / "walkthrough" / f"{name}.png"
    path.parent.mkdir(exist_ok=True)
    image = Image.open(io.BytesIO(picture)).convert("RGB")
    image.quantize(64, Image.Quantize.MAXCOVERAGE, kmeans=1).save(path, optimize=True)


@pytest.mark.long
@pytest.mark.timeout(900)
def test_the_walkthrough_works_as_written(tmp_path, new_context, pytestconfig):
    (home := tmp_path / ".demo").mkdir()
    settings, reader = Settings(home=home), Reader(new_context(viewport=WINDOW).new_page())
    with Gunicorn(settings, "--workers", "1", command="demo") as demo:
        # The volunteers' sessions take their full time, and are over before the present.
        earlier = MovableClock(datetime.now(UTC) - timedelta(hours=2))
        lab = Lab(settings, Database(settings.database()), settings.secret(), earlier)
        steps = (
            lambda: start(reader, demo),
            lambda: create(reader),
            lambda: complete(reader),
            lambda: try_out(reader, lab),
            lambda: launch(reader, lab),
            lambda: pay(reader, lab),
            lambda: analyse(reader, home, tmp_path),
        )
        for number, step in enumerate(steps, 1):
            step()
            reader.end_step(number)
        lab.db.engine.dispose()
    assert len(steps) == len(re.findall(r"^## \d", TEXT, re.MULTILINE))
    if pytestconfig.getoption("--save-pictures"):
        for name, picture in reader.pictures.items():
            keep(name, picture)
