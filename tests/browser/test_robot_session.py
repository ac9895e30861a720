"""Whole sessions against the real server, from the link to the export."""

import pandas as pd
import pytest

from tests.browser.participant import Participant, fill_form
from tests.browser.robot_player import answer_robot, control_frames
from tests.support.studies import exported, live_study, prolific_link

COLOURS = {"#3366ff": "blue", "#f73b6a": "red", "#ffcc33": "yellow"}
RIGHT_ANSWERS = {
    "How do you reject": "Do nothing",
    "How do you repair": "Press the space bar",
    "with a star": "+10",
    "with a warning triangle": "−1",
}


def answer_form(participant, trial):
    if trial["part"] != "robot":
        return fill_form(participant, trial)
    answers = {}
    for field in trial["show"]["fields"]:
        known = (right for words, right in RIGHT_ANSWERS.items() if words in field["label"])
        answers[field["name"]] = field["options"].index(next(known, "Yes"))
    return fill_form(participant, trial, answers)


@pytest.mark.long
@pytest.mark.parametrize(
    ("variant", "window_ms", "feedback_ms", "lights", "robots"),
    [
        ("modified", 1300, 1200, {"blue", "red"}, 24),
        ("standard", 1500, 1000, {"blue", "yellow"}, 8),
    ],
)
def test_a_full_session_exports_what_was_pressed_and_shown(
    page, lab, server, clock, variant, window_ms, feedback_ms, lights, robots
):
    def play(participant, trial):
        clock.advance(seconds=4)
        show = trial["show"]
        slips = show["caption"] is None and participant.random.random() < 0.25
        go = (show["go_points"] > show["nogo_points"]) != slips
        return answer_robot(participant, trial, go=go)

    live_study(lab, f'based_on = "robot-{variant}"')
    control_frames(page)
    participant = Participant(page, {"robot": play, "form": answer_form})
    assert participant.begin(server + prolific_link()).finish() == "finished"
    assert participant.errors == []
    kinds = {trial["kind"] for trial in participant.shown}
    assert kinds == {"consent", "mood", "questionnaire", "pages", "pause", "robot", "form"}

    seen = pd.DataFrame(answer for answer in participant.answered.values() if "symbol" in answer)
    seen = seen[~seen.symbol.str.startswith("practice")].reset_index(drop=True)
    rows = exported(lab, "robot-trials")
    assert list(rows.trial) == list(range(1, 241))
    assert list(rows.choice) == list(seen.go)
    assert list(rows.total_keys) == list(seen.go)
    assert list(rows.rt) == pytest.approx(list(seen.rt_ms / 1000), nan_ok=True)
    assert list(rows.outcome) == list(seen.points)
    assert list(rows.rune_set + "-" + rows.rune) == list(seen.symbol)
    assert list(rows.color) == list(seen.colour.map(COLOURS))
    assert list(rows.valence) == list(seen.sign)
    assert (set(rows.color), seen.symbol.nunique()) == (lights, robots)
    assert list(rows.outcome.isin([10, -1])) == list(rows.accuracy != rows.sham)

    nominal = {"belt_ms": 1000, "still_ms": 350, "fade_ms": 150, "feedback_ms": feedback_ms}
    assert rows[list(nominal)].drop_duplicates().to_dict("records") == [nominal]
    assert (rows.window_ms - seen.rt_ms.fillna(window_ms)).between(0, 16.8).all()
    assert rows.valid.all()
    verdicts = exported(lab, "verdicts").set_index("rule").outcome
    assert set(verdicts[["quiz", "too-fast", "missed-trials"]]) == {"passed"}
