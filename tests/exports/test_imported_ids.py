import pandas as pd
import pytest

from cuewave.conduct.studies.lifecycle import create_study
from cuewave.errors import Refusal
from cuewave.exports.importing import import_published
from cuewave.study.starters import derive
from tests.analysis.robot_players import session_of
from tests.support.studies import exported, short_robot

COMPOSED, DECOMPOSED = "Zo\u00eb", "ZOE\u0308"
RIGHT, WRONG = (
    [(robot, accuracy, 0) for robot in ("gw", "ngw", "gal", "ngal") * 2] for accuracy in (1, 0)
)


def load(lab, *sessions):
    import_published(lab, "study", [pd.concat(sessions).to_csv(index=False).encode()])


@pytest.fixture(autouse=True)
def _study(lab):
    create_study(lab, "study", derive(short_robot(days=(0, 3))))


def test_a_later_import_under_another_spelling_adds_to_the_same_person(lab):
    load(lab, session_of(RIGHT, COMPOSED))
    load(lab, session_of(RIGHT, DECOMPOSED, 2))
    assert exported(lab, "sessions").subject.tolist() == [COMPOSED, COMPOSED]
    with pytest.raises(Refusal, match=f"Session 1 of {DECOMPOSED} was imported before"):
        load(lab, session_of(WRONG, DECOMPOSED))


def test_one_session_under_two_spellings_is_refused(lab):
    with pytest.raises(Refusal, match=f"{DECOMPOSED}.*{COMPOSED}|{COMPOSED}.*{DECOMPOSED}"):
        load(lab, session_of(RIGHT, COMPOSED), session_of(RIGHT, DECOMPOSED))
