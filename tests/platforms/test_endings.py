"""How each platform's people are handed back, as their browser is told."""

from datetime import UTC, datetime, timedelta

import pytest
from icalendar import Calendar

from cuewave.conduct.simulation.people import DESKTOP
from cuewave.conduct.studies.lifecycle import push_study
from tests.support.fieldwork import tiny_study

pytest_plugins = ["tests.support.outside"]

CONNECT = "https://connect.cloudresearch.com/participant/project/ABC/complete"
SONA = "https://school.sona-systems.com/webstudy_credit.aspx?experiment_id=1&credit_token=t"
P1 = "PROLIFIC_PID=P1&SESSION_ID=s"


def decline(visitor):
    (consent,) = visitor.enter().next()
    data = {"agreed": False, "duration_ms": 1000}
    visitor.save([{"seq": consent["seq"], "tab": visitor.tab, "age_ms": 0, "data": data}])
    return visitor.finish()


def test_each_wave_returns_to_prolific_with_its_own_code_which_is_also_on_screen(field):
    field.launch((0, 3, 14)).finish("P1")
    visitors = [field.visitor("PROLIFIC_PID=P1&SESSION_ID=sub-P1-0").finish()]
    for day, wait in ((3, 3), (14, 11)):
        field.clock.advance(days=wait)
        visitors.append(field.visitor(f"{P1}{day}&day={day}").finish())
    assert len({visitor.code for visitor in visitors}) == 3
    for visitor in visitors:
        assert (
            visitor.return_url == f"https://app.prolific.com/submissions/complete?cc={visitor.code}"
        )
    moved = 'prolific.completion_url = "https://new.example/done?a=1&cc=OLD"'
    push_study(field.lab, "study", tiny_study((0, 3, 14), moved))
    again = visitors[1].enter().finish()
    assert again.return_url == f"https://new.example/done?a=1&cc={again.code}"


def test_no_consent_and_an_unsuitable_device_have_their_own_codes(field, prolific):
    field.launch((0,)).connect()
    listed = prolific.studies[prolific.study_id(0)]["completion_codes"]
    codes = {each["code_type"]: each["code"] for each in listed}
    declined = decline(field.visitor(P1))
    phone = field.visitor("PROLIFIC_PID=P2", device=DESKTOP | {"touch_only": True}).enter()
    assert (declined.outcome, declined.code) == ("declined", codes["NO_CONSENT"])
    assert (phone.outcome, phone.code) == ("unsuitable", codes["INCOMPATIBLE_DEVICE"])
    assert field.ledger("P1") == []


def test_an_mturk_survey_link_ends_with_a_code_for_that_worker_alone(field):
    first, second = (field.launch().visitor("workerId=A1").finish(), field.visitor("workerId=A2"))
    assert first.code != second.finish().code
    assert "<form" not in first.ending["html"]


@pytest.mark.parametrize(
    ("query", "url"),
    [
        ("participantId=C1&assignmentId=X", CONNECT),
        ("sona_id=40217", f"{SONA}&survey_code=40217"),
        (
            "workerId=A1&assignmentId=X&turkSubmitTo=https://www.mturk.com",
            "https://www.mturk.com/mturk/externalSubmit",
        ),
    ],
)
def test_only_a_finisher_is_given_the_address_that_earns_credit(field, query, url):
    platforms = 'recruitment.platforms = ["connect", "sona", "mturk"]'
    field.launch((0,), platforms, f'connect_url = "{CONNECT}"\nsona_url = "{SONA}"')
    declined = decline(field.visitor(query, browser="a" * 32))
    assert (declined.code, "https://" in declined.ending["html"]) == (None, False)
    finished = field.visitor(query, browser="a" * 32).finish()
    assert (finished.return_url or finished.find('action="(.*?)"')) == url


def test_a_personal_link_opens_whichever_wave_is_due(field):
    (link,) = field.launch().add_people("P1")
    first = field.finish(link).handback.code
    assert field.visitor(f"key={link['key']}").finish().code == first
    field.clock.advance(days=3)
    assert field.visitor(f"key={link['key']}").finish().code not in (first, None)
    assert field.visitor(f"key={'0' * 32}").enter().outcome == "unknown-link"


def test_the_ending_offers_a_calendar_file_of_the_next_window(field):
    field.launch().finish("P1")
    visitor = field.visitor("PROLIFIC_PID=P1&SESSION_ID=sub-P1-0").finish()
    address = visitor.find('download href="(.*?)"')
    reply = visitor.client.get(address)
    (visit,) = Calendar.from_ical(reply.data).walk("VEVENT")
    opens = datetime(2026, 3, 5, 15, tzinfo=UTC)
    assert (visit.start, visit.end) == (opens, opens + timedelta(hours=48))
    assert (reply.mimetype, "P1" in address + reply.text) == ("text/calendar", False)
    assert visitor.client.get(address.partition("&")[0]).status_code == 400
