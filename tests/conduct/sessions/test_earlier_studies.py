"""A study that is only for people from an earlier study, or from a group of it."""

from dataclasses import replace

import pytest

from cuewave.conduct.prolific.studies import create_drafts
from cuewave.conduct.sessions.endings import Ending
from cuewave.conduct.sessions.withdrawal import withdraw
from cuewave.conduct.studies.lifecycle import close_study, push_study
from cuewave.errors import Refusal
from cuewave.operations.erasure import unlink
from cuewave.study.problems import StudyRefusal
from tests.support.fieldwork import tiny_study
from tests.support.groups import BETWEEN, HIGH, LOW, screening_study, take_part

pytest_plugins = ["tests.support.outside"]

PEOPLE = ("high", "low", "between", "excluded", "withdrawn", "stranger")


def only_after(source):
    return f'recruitment.only_after = ["{source}"]'


@pytest.fixture
def earlier(field):
    field.launch_text(screening_study(9, 9), "earlier")
    for who, score in (("high", HIGH), ("low", LOW), ("between", BETWEEN), ("withdrawn", HIGH)):
        take_part(field, who, score)
    take_part(field, "excluded", HIGH, right=0)
    withdraw(field.lab, field.enter("withdrawn").token, delete_data=False)
    return field


@pytest.mark.parametrize(
    ("source", "let_in"), [("earlier", ["high", "low"]), ("earlier.high", ["high"])]
)
def test_only_its_included_people_are_let_in_and_listed_on_prolific(earlier, source, let_in):
    field = earlier.launch((0,), only_after(source)).publish()
    client = field.app.test_client()
    pages = {
        client.get(f"/s/study?PROLIFIC_PID={who}").text.replace(f"={who}", "") for who in PEOPLE
    }
    assert len(pages) == 1
    results = {who: field.enter(who) for who in PEOPLE}
    assert [who for who in PEOPLE if not isinstance(results[who], Ending)] == let_in
    assert {results[who].name for who in PEOPLE if who not in let_in} == {"not-invited"}
    assert field.prolific.allow_list(0) == set(let_in)

    field.name = "earlier"
    take_part(field, "later", HIGH)
    withdraw(field.lab, field.enter("high").token, delete_data=True)
    field.tick(minutes=1)
    assert field.prolific.allow_list(0) == {"later", *let_in} - {"high"}


def test_a_draft_on_prolific_loses_its_allow_list_with_the_setting(earlier):
    field = earlier.launch((0,), only_after("earlier")).connect()
    assert len(field.prolific.study(0)["filters"]) == 1
    push_study(field.lab, "study", tiny_study((0,)))
    create_drafts(field.lab, "study", 10)
    assert field.prolific.study(0)["filters"] == []


def test_a_study_whose_ids_are_gone_blocks_the_launch(field):
    field.launch((0,), name="earlier")
    close_study(field.lab, "earlier")
    unlink(field.lab, "earlier")
    with pytest.raises(StudyRefusal, match="has been unlinked"):
        field.launch((0,), only_after("earlier"))


def test_a_study_keeps_its_ids_while_an_open_one_lets_people_in_by_them(field):
    field.launch((0,), name="earlier").launch((0,), only_after("earlier"))
    close_study(field.lab, "earlier")
    with pytest.raises(Refusal, match="no longer be let into study"):
        unlink(field.lab, "earlier")
    close_study(field.lab, "study")
    unlink(field.lab, "earlier")


def test_personal_links_go_by_their_label(field):
    field.launch_text(screening_study(), "earlier")
    for link, score in zip(field.add_people("id\nA01\nB02"), (HIGH, LOW), strict=True):
        take_part(field, link, score)
    field.launch((0,), only_after("earlier.low"))
    a, b = field.add_people("id\nA01\nB02")
    assert [who for who, _, _ in field.by_hand()] == ["B02"]
    assert (field.enter(a).name, field.finish(b).name) == ("not-invited", "finished")


def test_the_earlier_study_and_group_must_exist_and_have_been_granted(field):
    field.launch_text(screening_study(), "earlier").launch((0,))
    outsider = replace(field.lab, granted=frozenset({"study"}))
    for lab, source, message in (
        (field.lab, "other", 'no study called "other"'),
        (field.lab, "earlier.middle", 'no group called "middle"'),
        (field.lab, "study", "this study itself"),
        (outsider, "earlier.middle", 'no study called "earlier" among'),
    ):
        with pytest.raises(StudyRefusal, match=message):
            push_study(lab, "study", tiny_study((0,), only_after(source)))
