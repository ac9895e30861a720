"""The whole gem study in a real browser, against the real server."""

import pandas as pd
import pytest

from tests.browser.gem_player import GEM_HANDLERS, control_time, reach
from tests.browser.participant import Participant, fill_form, fill_questionnaire
from tests.parts.gem.studies import gem_study
from tests.support.studies import exported, live_study, prolific_link


def confirm_or_fill(participant, trial):
    names = [field["name"] for field in trial["show"]["fields"]]
    return fill_form(participant, trial, dict.fromkeys(names, 0) if "english" in names else None)


HANDLERS = GEM_HANDLERS | {
    "form": confirm_or_fill,
    "questionnaire": lambda participant, trial: fill_questionnaire(participant, trial, [1] * 12),
}


def played(person, kind):
    trials = [t for t in person.shown if t["kind"] == kind and not t["show"].get("practice")]
    return pd.DataFrame([trial["show"] | person.answered[trial["seq"]] for trial in trials])


def count(person, kind):
    return sum(trial["kind"] == kind for trial in person.shown)


def reload(person):
    """Returns the trials that the server hands to the new page."""
    with person.page.expect_response(lambda response: "/next" in response.url) as step:
        person.page.reload()
        person.begin()
    return step.value.json()["trials"]


@pytest.mark.long
def test_the_exports_equal_what_was_done_through_two_reloads(lab, server, page):
    live_study(lab, gem_study())
    control_time(page)
    person = Participant(page, HANDLERS, clock=True).begin(server + prolific_link())

    third_offer = person.play(until=lambda _: count(person, "money-choice") == 27 + 2)
    assert reload(person) == [third_offer]

    person.play(until=lambda trial: trial["show"].get("practice"))
    with page.expect_response(lambda response: "/next" in response.url) as step:
        person.play_trials(5)
    schedule = step.value.json()["trials"]
    cut_short = person.play(until=lambda t: t["kind"] == "gem" and count(person, "gem") == 5 + 70)
    reach(person, "cue", 100)
    assert reload(person) == schedule[schedule.index(cut_short) :]

    assert person.finish() == "finished"
    assert person.errors == []
    check_titration(lab, played(person, "money-choice"))
    check_trials(lab, played(person, "gem"))
    check_the_rest(lab, person)


def check_titration(lab, done):
    rows = exported(lab, "titration")
    offered = [
        [f"€{row.immediate} today", f"€{row.delayed} in {row.delay_days} days"]
        for row in rows.itertuples()
    ]
    assert offered == done.offered.tolist()
    assert rows.choice.tolist() == done.choice.tolist()
    # At k = 0.01, €28 in 120 days is worth €12.73.
    offers = rows.query("phase == 'titrator'").groupby("instrument").immediate.agg(list)
    assert offers.to_dict() == {"titration": [12, 14] * 3, "titration2": [12, 14] * 3}
    session = exported(lab, "sessions").iloc[0]
    assert (session.titration_amount, session.titration2_amount, session.resumes) == (13, 13, 2)


def check_trials(lab, done):
    rows = exported(lab, "gem-trials")
    assert rows.trial.tolist() == list(range(1, 201))
    assert rows.choice.tolist() == done.rt_ms.notna().tolist()
    assert (rows.rt * 1000).tolist() == pytest.approx(done.rt_ms.tolist(), abs=0.2, nan_ok=True)
    assert rows.edge.tolist() == done.edge.tolist()
    assert rows.reward.where(rows.outcome == 1, "nothing").tolist() == done.chest.tolist()
    assert [f"€{amount}" for amount in rows.query("outcome == 1").amount] == [*done.money.dropna()]
    assert done.drawing.nunique() == len(set(zip(rows.stimulus, done.drawing, strict=True))) == 4
    assert rows.accuracy.tolist() == (rows.choice == (rows.action == "go")).tolist()
    assert set(rows.valid) == set(rows.complete) == {1}
    for shown, planned in (
        (rows.fixation_ms, rows.fixation_planned_ms),
        (rows.cue_ms, 600),
        (rows.feedback_ms, 1700),
    ):
        assert (shown - planned).abs().max() < 17


def check_the_rest(lab, person):
    ratings = played(person, "attractiveness")
    assert exported(lab, "ratings").value.tolist() == ratings.value.tolist()
    assert [ends for ends in ratings.anchors if ends] == [["€12 in 121 days", "€29 today"]] * 2
    checks = dict(iter(exported(lab, "checks").groupby("check")))
    assert checks["practice"].accuracy.tolist() == [1] * 5
    queries = played(person, "gem-query")
    assert checks["query"].item.tolist() == queries.gem.tolist()
    assert (checks["query"].answer == "delayed").tolist() == queries.choice.tolist()
    assert checks["attention"].accuracy.tolist() == [1] * 4
    assert (checks["attention"].rt * 1000).tolist() == pytest.approx(
        played(person, "gem-target").rt_ms.tolist(), abs=0.2
    )
    assert exported(lab, "participants").excluded.item() == 0
