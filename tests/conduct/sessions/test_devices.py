"""Which waves admit phones, who is told, and what is recorded."""

import pytest

from cuewave.conduct.prolific import studies as prolific_studies
from cuewave.conduct.sessions.devices import describe, kind_of
from cuewave.conduct.simulation.people import DESKTOP
from cuewave.study.amendable import Amending
from cuewave.study.device_notes import about_devices, device_advice, devices_in_words
from cuewave.study.frozen import design_changes
from cuewave.study.parsing import parse_study
from cuewave.study.starters import preset_names, preset_text
from tests.support.amendments import amend
from tests.support.studies import exported
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]

PHONE = DESKTOP | {"touch_only": True, "screen_width": 360, "screen_height": 740}
TABLET = PHONE | {"screen_width": 820, "screen_height": 1180}
MAC = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) Version/18.0 Safari/605.1.15"
ANY = "You can use a phone, a tablet or a computer."
P1 = "PROLIFIC_PID=P1&SESSION_ID=sub-P1"


def study(device="device.phones = true", day_3='"robot"', more=""):
    return f"""title = "Moods"
contact = {{ name = "The test lab", email = "lab@example.org" }}
{device}
parts.consent = {{ type = "consent", text = "This is a test." }}
parts.mood.type = "mood"
parts.robot = {{ type = "robot", blocks = 1, rounds = 1, practice = false, quiz_attempts = 0 }}
{more}
waves = [
  {{ day = 0, base_pay = 4, parts = ["consent", "mood"] }},
  {{ day = 3, base_pay = 4, parts = [{day_3}] }},
  {{ day = 7, base_pay = 4, parts = ["mood"] }},
]"""


@pytest.mark.parametrize(
    ("report", "agent", "touch_points", "kind"),
    [
        (DESKTOP, MAC, 0, "computer"),
        (DESKTOP, "Windows NT 10.0", 10, "computer"),
        (TABLET | {"touch_only": False}, MAC, 5, "tablet"),
        (PHONE | {"touch_only": False}, "Linux; Android 14", 5, "phone"),
        (PHONE | {"screen_width": 915, "screen_height": 412}, "X11; Linux", 5, "phone"),
    ],
)
def test_the_kind_of_device(report, agent, touch_points, kind):
    assert kind_of(describe(report, agent, touch_points)) == kind


def test_a_file_that_does_not_say_admits_no_phones_and_is_told_how_to():
    silent, refusing = parse_study(study("")), parse_study(study("device.phones = false"))
    assert silent.computer_days == refusing.computer_days == [0, 3, 7]
    [advice] = device_advice(silent, launched=True)
    assert "days 0, 7" in advice and "amend the study" in advice
    assert not list(device_advice(refusing, launched=False))
    assert all("\nphones = true" in preset_text(name) for name in preset_names())


@pytest.mark.parametrize(
    ("part", "admits"),
    [
        ('type = "robot", when = { measure = "mood.value", below = 0.1 }', "because of task"),
        ('type = "custom", folder = "own", typical_minutes = 1', "because of task"),
        ('type = "custom", folder = "own", typical_minutes = 1, phones = true', "and phones"),
    ],
)
def test_every_part_that_someone_could_get_counts(part, admits):
    file = parse_study(study(day_3='"mood", "task"', more=f"parts.task = {{ {part} }}"))
    assert devices_in_words(file, file.wave(2)).endswith(admits)


def test_after_launch_it_takes_an_amendment():
    without, with_phones = parse_study(study("")), parse_study(study())
    assert list(design_changes(without, with_phones))
    assert not Amending(without, with_phones, {}, {}).problems
    assert "admitted on days 0, 7" in next(about_devices(without, with_phones))
    assert "turned away on days 0, 7" in next(about_devices(with_phones, without))


def test_a_study_in_which_only_day_3_needs_a_computer(field):
    field.launch_text(study()).publish()
    drafts = [field.prolific.study(day) for day in (0, 3, 7)]
    every = ["desktop", "tablet", "mobile"]
    assert [each["device_compatibility"] for each in drafts] == [every, ["desktop"], every]
    warning = "For the visit on day 3 you need a computer with a keyboard."
    assert warning in drafts[0]["description"]
    pages = [field.app.test_client().get(f"/s/study?{P1}&day={day}").text for day in (0, 3, 7)]
    assert [warning in page for page in pages] == [True, False, False]
    assert "You need a computer" in pages[1] and ANY in pages[2]

    assert "You need a computer" in field.visitor(P1, device=PHONE).finish().ending["html"]
    field.visitor("PROLIFIC_PID=P2&SESSION_ID=sub-P2", device=TABLET).enter()
    field.visitor("PROLIFIC_PID=P2&SESSION_ID=sub-P2").finish()
    field.tick(days=3, minutes=1)
    assert "at a computer with a keyboard" in field.prolific.messages[-1]["body"]
    assert field.visitor(f"{P1}-3&day=3", device=PHONE).enter().outcome == "wrong-device"
    assert field.visitor(f"{P1}-3&day=3").enter().outcome == "admitted"
    assert field.visitor(f"{P1}-3&day=3", device=TABLET).enter().outcome == "wrong-device"
    field.tick(days=4)
    assert ANY in field.prolific.messages[-1]["body"]

    devices = exported(field.lab, "sessions").device
    assert sorted(devices) == ["computer", "phone", "tablet;computer"]
    researcher = Researcher(field.app)
    assert "Unknown Day 0 0 0 1 1 0" in researcher.read("/admin/studies/study/methods")
    for page in ("setup", "ethics"):
        assert "computers only, because of robot" in researcher.read(f"/admin/studies/study/{page}")


def test_a_personal_link_is_checked_against_the_wave_that_is_due(field):
    [link] = field.launch_text(study()).add_people("id\nann")
    query = f"key={link['key']}"
    assert field.visitor(f"{query}&day=3", device=PHONE).finish().outcome == "finished"
    field.clock.advance(days=3, minutes=1)
    assert field.visitor(f"{query}&day=0", device=PHONE).enter().outcome == "wrong-device"


def test_a_draft_on_prolific_gets_its_devices_back(field):
    field.launch_text(study()).connect()
    field.prolific.study(3)["device_compatibility"] = []
    prolific_studies.publish(field.lab, "study", 2)
    assert field.prolific.study(3)["device_compatibility"] == ["desktop"]


def test_refusing_phones_later_lets_a_session_under_way_finish(field):
    field.launch_text(study()).visitor(P1, device=PHONE).enter()
    preview = amend(field.lab, ("phones = true", "phones = false"))
    assert "were told that they could use one" in " ".join(preview.notes)
    assert field.visitor(P1, device=PHONE).finish().outcome == "finished"
    assert field.visitor("PROLIFIC_PID=P2", device=PHONE).enter().outcome == "unsuitable"
