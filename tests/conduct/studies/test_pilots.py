"""A pilot is the check of an own experiment."""

import json

import pytest
from click.testing import CliRunner
from selectolax.lexbor import LexborHTMLParser

from cuewave.cli import main
from cuewave.conduct.simulation import simulate
from cuewave.conduct.simulation.rehearsals import discard_outdated, rehearsal_warning
from cuewave.conduct.studies.lifecycle import (
    close_study,
    find_study,
    launch_study,
    push_study,
    study_text,
)
from cuewave.errors import Refusal
from tests.support.experiments import PAGE, Experimenter, own_study, pilot_link, scored
from tests.support.servers import environment_for
from tests.support.studies import exported
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher

SETUP = "/admin/studies/study/setup"
FILES = {"index.html": PAGE, "other.html": PAGE}
STORED = {f"experiment/{path}": content for path, content in FILES.items()}
SECOND = """
waves = [{ day = 0, base_pay = 5, parts = ["consent", "task"] },
         { day = 3, base_pay = 5, parts = ["consent", "later"] }]
parts.later = { type = "custom", folder = "experiment", page = "other.html", typical_minutes = 1 }
"""


@pytest.fixture
def text(lab):
    return own_study(lab, files=FILES, launch=False)


@pytest.fixture
def pilot(lab, client):
    names = iter("abcdef")
    return lambda day=0: Experimenter(client, link=pilot_link(lab, next(names), day=day))


@pytest.fixture
def both(app, settings):
    """What Setup says, and what `study check` does."""
    owner, env = Researcher(app), environment_for(settings)
    command = ["study", "check", "study"]
    return lambda: (owner.read(SETUP), CliRunner().invoke(main, command, env=env).output)


def assert_blocked(lab, why):
    with pytest.raises(Refusal, match=why):
        launch_study(lab, "study")


def report(person, *found):
    where = {"seq": person.trial["seq"], "tab": person.tab, "age_ms": 0}
    events = [
        where | {"number": number, "kind": kind, "detail": detail}
        for number, (kind, detail) in enumerate(found)
    ]
    person.save([], events=events)


def test_discarding_the_rehearsal_keeps_the_pilot_that_allows_the_launch(lab, text, pilot):
    pilot().complete(scored(False))
    pilot().complete(scored(True, True))
    pilot().send(scored(True))
    push_study(lab, "study", text.replace("below = 0.6", "below = 0.7"), STORED)
    assert "3 pilots went through an earlier design" in rehearsal_warning(lab, "study")
    discard_outdated(lab, "study")
    assert list(exported(lab, "sessions", rehearsal=True).task_rows) == [2]
    assert "still allows the launch" in rehearsal_warning(lab, "study")
    launch_study(lab, "study")
    discard_outdated(lab, "study")
    assert rehearsal_warning(lab, "study") is None


def test_only_a_pilot_that_reaches_the_end_allows_the_launch(lab, text, pilot):
    simulate(lab, "study", 1, seed=1)
    pilot().send(scored(True))
    pilot().send(scored(True)).end("aborted")
    assert_blocked(lab, "parts.task: No pilot has reached its end")
    pilot().complete(scored(True))
    launch_study(lab, "study")


def test_a_pilot_counts_for_the_files_and_the_page_that_it_played(lab, text, pilot):
    pilot().complete(scored(True))
    push_study(lab, "study", text, STORED | {"experiment/new.png": b""})
    assert_blocked(lab, "changed since a pilot")
    push_study(lab, "study", text.replace('"index.html"', '"other.html"'), STORED)
    assert_blocked(lab, "changed since a pilot")
    push_study(lab, "study", text.replace("below = 0.6", "below = 0.5"), STORED)
    launch_study(lab, "study")


def test_each_own_experiment_needs_its_pilot(lab, pilot):
    own_study(lab, SECOND, FILES, launch=False)
    pilot().complete(scored(True))
    assert_blocked(lab, "parts.later: No pilot")
    pilot(day=3).complete([{"rt": 1}])
    launch_study(lab, "study")


def test_a_study_that_was_launched_without_a_pilot_can_be_edited_and_reopened(lab, both):
    text = own_study(lab)
    close_study(lab, "study")
    push_study(lab, "study", text.replace("The test lab", "Another lab"))
    launch_study(lab, "study")
    assert all("reached its end" not in said for said in both())


def test_what_each_pilot_found_is_shown(lab, text, pilot, both):
    stuck = pilot().send([{"screen": "<b>welcome</b>"}])
    found = {
        "missing-file": "experiment/img/face1.png",
        "blocked": "https://cdn.example/lib.js",
        "error": "x is not defined (task.js, line 3)\x1b[2J",
    }
    report(stuck, *found.items())
    pilot().complete([*scored(True, False, False, False), {"response": {"age": "30"}}])
    setup, check = both()
    for said in (setup, check):
        assert all(detail.removesuffix("\x1b[2J") in said for detail in found.values())
        assert "task did not reach the end, with 1 row." in said
        assert "task reached the end" in said
        assert "screen" in said
        assert "response.age" in said
    assert "<b>welcome</b>" in setup
    assert "task.accuracy 0.25 A value in 4 of 4 rows" in setup
    assert "accuracy task.accuracy failed 0.25 below 0.6" in setup
    assert "Measure median_rt: 500" in check
    assert "Rule accuracy: failed, as task.accuracy is 0.25" in check
    assert "Rule restarted: passed, as task.attempts is 1" in check
    assert "\x1b" not in check
    push_study(lab, "study", text, STORED | {"experiment/img/face1.png": b""})
    assert all("with 5 rows, on other files" in said for said in both())


def test_the_error_that_stopped_a_pilot_is_shown_once(text, pilot, both):
    thrown = "TypeError: x is null (task.js, line 3)"
    logged = thrown, f"Error: {thrown}", f"Error: {thrown}. Not found: a.js", "Error: No list"
    report(pilot().send([{"rt": 1}]), *(("error", each) for each in logged))
    errors = [line.strip() for line in both()[1].splitlines() if line.startswith("    Error")]
    assert errors == [f"Error: {thrown}", "Error: No list"]


@pytest.mark.parametrize(
    "absent", [("missing-file", "experiment/php/group.php"), ("blocked", "https://a.org/group.php")]
)
def test_a_task_that_went_on_without_its_servers_answer_cannot_launch(lab, text, pilot, absent):
    person = pilot().send(scored(True))
    report(person, absent)
    person.complete([])
    assert_blocked(lab, "asked .*group.php' for an answer, but no code is run")
    push_study(lab, "study", text, STORED | {"experiment/index.html": PAGE + b" "})
    person = pilot().send(scored(True))
    report(person, ("missing-file", "experiment/logo.png"))
    person.complete([])
    launch_study(lab, "study")


def test_a_pilot_that_took_much_longer_than_promised_is_pointed_out(text, pilot, both):
    pilot().complete(scored(True))
    assert all("longer than its" not in said for said in both())
    pilot().complete(scored(True), duration_ms=20 * 60_000)
    assert all("longer than its" in said for said in both())


def test_a_measure_is_defined_from_a_pilots_fields_and_needs_no_new_pilot(lab, app, text, pilot):
    rows = [{"block": "it's <1>", "gain": 3}, {"block": "it's <1>"}, {"block": "two", "gain": 9}]
    pilot().complete(scored(True) + rows)
    page, where = Page(Researcher(app), SETUP), ["block", "it's <1>"]
    options = LexborHTMLParser(page.html).css
    assert [each.attrs["value"] for each in options("[name=of] option")] == [
        *("", "correct", "rt", "gain")
    ]
    assert where in [json.loads(each.attrs["value"]) for each in options("[name=where] option")[1:]]
    form = {"measure": "gain", "take": "mean", "of": "gain", "where": json.dumps(where)}
    assert "Say how a row without" in page.press("Add the measure", **form).text
    page.press("Add the measure", **form, and_where="", missing="zero")
    assert "task.gain 1.5 A value in 1 of 2 rows" in page.text
    assert "already has a measure" in page.press("Add the measure", **form, missing="skip").text
    added = (
        '\n[parts.task.measures.gain]\ntake = "mean"\nof = "gain"\nmissing = "zero"\n'
        'where = { block = "it\'s <1>" }\n'
    )
    with lab.db.read() as tx:
        assert study_text(tx, find_study(tx, "study")).replace(added, "") == text
    launch_study(lab, "study")
    assert "Add the measure" not in page.open().text
