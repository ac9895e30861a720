"""One person is one participant, and a link alone gives nothing away."""

import pytest

from cuewave.conduct.simulation.people import DESKTOP
from cuewave.store.people import Identity, Participant
from tests.support.fieldwork import APPROVALS
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]


def test_a_preview_or_a_link_without_an_id_creates_nobody_and_uses_no_place(field):
    client = field.launch(more="recruitment.capacity = 1").app.test_client()
    for query, status, says in (
        ("", 400, "does not say who you are"),
        ("PROLIFIC_PID=", 400, "does not hold your Prolific ID"),
        ("PROLIFIC_PID={{%PROLIFIC_PID%}}", 400, "does not hold your Prolific ID"),
        ("assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE&hitId=H&day=3", 200, "This is a preview"),
    ):
        page = client.get(f"/s/study?{query}")
        assert (page.status_code, says in page.text, "Begin" in page.text) == (status, True, False)
        assert client.post(f"/s/study/enter?{query}", json={"device": DESKTOP}).status_code == 400
    assert field.rows(Participant) == field.rows(Identity) == []
    assert field.finish("P1").name == "finished"


@pytest.mark.parametrize("parameter", ["PROLIFIC_PID", "workerId"])
def test_spaces_and_letter_case_make_no_second_person_and_stay_out_of_the_lists(field, parameter):
    platform = "mturk" if parameter == "workerId" else "prolific"
    field.launch().finish({parameter.lower(): "A1TEST"})
    field.clock.advance(days=3)
    assert field.by_hand() == [("A1TEST", 3, "invite")]
    rest = "day=3&SESSION_ID=S&assignmentId=S"
    spellings = ("%20A1TEST", "A1TEST%0A", "a1test")
    visitors = [field.visitor(f"{parameter}={each}&{rest}").enter() for each in spellings]
    assert len({visitor.token for visitor in visitors}) == 1
    assert visitors[-1].finish().outcome == "finished"
    assert field.payment_file(day=3, platform=platform).splitlines()[-1].startswith("A1TEST,")
    assert len(field.rows(Participant)) == 1


def test_a_stranger_with_a_follow_up_link_is_not_enrolled(field):
    assert field.launch().visitor("PROLIFIC_PID=P9&day=3").enter().outcome == "not-invited"
    assert field.rows(Participant) == []


def test_two_workers_on_one_assignment_are_two_people_and_only_the_finisher_is_paid(field):
    leaver = field.launch().visitor("workerId=W1&assignmentId=X").enter()
    leaver.reach("robot")
    field.finish({"workerid": "W2", "assignmentid": "X"}, right=3)
    assert field.person("W1").subject != field.person("W2").subject
    assert len(leaver.next()) == 4
    files = [field.payment_file(route, platform="mturk").split() for route in (APPROVALS, "bonus")]
    header = "worker,assignment,amount"
    assert files == [[header, "W2,X,4.00"], [header, "W2,X,1.13"]]


def test_the_code_is_nowhere_before_the_session_is_finished(field):
    visitor = field.launch((0,), wave='completion_code = "SECRETCODE"').visitor("PROLIFIC_PID=P1")
    seen = [visitor.client.get(visitor.link).text, visitor.enter().next(), visitor.reach("robot")]
    # There is no end page to open: asking for what comes next gives the trials again.
    seen += [visitor.next(), visitor.client.get("/s/study/end").text]
    assert (visitor.ending, "SECRETCODE" in str(seen)) == (None, False)
    assert visitor.finish().code == "SECRETCODE"


def test_one_look_up_gives_status_trials_duration_and_pay(field):
    field.launch((0,))
    finisher = field.enter("nocode")
    field.clock.advance(minutes=12)
    field.play(finisher, right=3)
    quitter = field.visitor("PROLIFIC_PID=quit").enter()
    quitter.save([quitter.answer(trial) for trial in quitter.reach("robot")[:2]])
    researcher = Researcher(field.app)

    for who, facts in (
        ("NoCode ", ("Day 0 finished", "4 task trials", "after 12 minutes", "Owed $5.13")),
        ("quit", ("Day 0 under way", "2 task trials", "minutes in", "Owed $0.00")),
        ("never", ("no data, and is owed nothing",)),
    ):
        page = researcher.submit("/admin/studies/study/find", who=who)
        assert [fact for fact in facts if fact not in page] == []


def test_a_study_can_refuse_those_who_took_part_in_another(field):
    field.launch(name="earlier").finish("P1")
    field.enter("P2")
    field.launch(more='recruitment.not_after = ["earlier"]')
    outcomes = [field.visitor(f"PROLIFIC_PID={who}").enter().outcome for who in ("p1", "P2", "P3")]
    assert outcomes == ["not-invited", "admitted", "admitted"]
