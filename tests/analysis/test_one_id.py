"""An ID is one person in any letter case, and in either Unicode form of its accents."""

import pandas as pd
import pytest

from cuewave.analysis.robot_report import robot_report
from cuewave.analysis.trials import robot_trials
from cuewave.errors import Refusal
from tests.analysis.robot_players import session_of

FOUR = [("gw", 1, 0), ("ngw", 1, 0), ("gal", 0, 0), ("ngal", 1, 0)]
pytestmark = pytest.mark.parametrize(("one", "other"), [("p1", "P1"), ("Zo\u00eb", "Zoe\u0308")])


def test_sessions_under_two_spellings_are_one_persons(one, other):
    trials = robot_trials(session_of(FOUR, other, 2), session_of(FOUR, one, 1))
    assert set(trials.frame["subject"]) == {one}


def test_one_session_under_two_spellings_is_refused_as_the_file_spells_them(one, other):
    with pytest.raises(Refusal, match=f"subject '{other}' already has .* It is '{one}' there"):
        robot_trials(pd.concat([session_of(FOUR, one), session_of(FOUR, other)]))


def test_either_spelling_excludes_and_a_stranger_is_quoted_as_listed(one, other):
    trials = robot_trials(session_of(FOUR, one), session_of(FOUR, "b"), exclude={other, "Straße"})
    assert set(trials.frame["subject"]) == {"b"}
    assert "lack 1, such as 'Straße'" in trials.warnings[0]


def test_surveys_and_another_study_are_matched_under_either_spelling(one, other):
    ours, theirs = (robot_trials(session_of(FOUR, subject)) for subject in (one, other))
    surveys = pd.DataFrame({"subject": [other], "session": 1, "mood": 0.5})
    results = robot_report(ours, surveys=surveys, against=theirs, draws=10)
    assert results.tables["questionnaire-scores"]["subject"].tolist() == [one]
    assert any("share subjects" in warning for warning in results.page.warnings)
