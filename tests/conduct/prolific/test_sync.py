"""The studies on Prolific stay in step with ours."""

import pytest
from click.testing import CliRunner

from cuewave.cli import main
from cuewave.conduct.prolific import published
from cuewave.conduct.prolific import studies as prolific_studies
from cuewave.conduct.sessions.saving import Save, save
from cuewave.conduct.sessions.steps import next_step
from cuewave.conduct.studies.lifecycle import (
    close_study,
    create_study,
    find_study,
    launch_study,
    pause_study,
    push_study,
)
from cuewave.errors import Refusal
from cuewave.store.prolific import ProlificWave
from tests.support.fieldwork import at_once, tiny_study
from tests.support.prolific import AFTER_ACTING, LOSE, Refuse
from tests.support.servers import environment_for
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]

OVERVIEW = "/admin/studies/study?data=real"


@pytest.fixture
def owner(field):
    return Researcher(field.app)


def statuses(prolific):
    return [study["status"] for study in prolific.studies.values()]


def places(prolific):
    return [study["total_available_places"] for study in prolific.studies.values()]


def test_pause_close_and_reopen_reach_prolific_through_the_scheduler(field, prolific):
    field.launch().publish()
    for change, expected in (
        (pause_study, ["PAUSED", "ACTIVE"]),
        (close_study, ["PAUSED", "PAUSED"]),
        (launch_study, ["ACTIVE", "ACTIVE"]),
    ):
        change(field.lab, "study")
        field.tick()
        assert (statuses(prolific), places(prolific)) == (expected, [10, 1])


def test_the_dashboard_and_the_command_tell_prolific_at_once(field, prolific, owner):
    field.launch().publish()
    owner.submit("/admin/studies/study/close")
    assert statuses(prolific) == ["PAUSED", "PAUSED"]
    runner = CliRunner(
        env=environment_for(field.lab.settings) | {"CUEWAVE_PROLIFIC_URL": prolific.url}
    )
    assert "Prolific has followed" in runner.invoke(main, ["study", "launch", "study"]).output
    assert statuses(prolific) == ["ACTIVE", "ACTIVE"]
    prolific.fail("/transition/", 503)
    assert "not followed yet" in runner.invoke(main, ["study", "pause", "study"]).output


def test_a_full_study_pauses_day_0_until_a_place_is_given_back(field, prolific):
    field.launch(more="recruitment.capacity = 1").publish().finish("P1")
    field.tick()
    assert statuses(prolific) == ["PAUSED", "ACTIVE"]
    push_study(field.lab, "study", tiny_study(more="recruitment.capacity = 20"))
    field.tick()
    assert (statuses(prolific), places(prolific)) == (["ACTIVE", "ACTIVE"], [10, 1])


@pytest.mark.parametrize("fault", [503, LOSE, *AFTER_ACTING])
def test_a_pause_that_fails_is_shown_and_tried_again_and_stays_ours(field, prolific, owner, fault):
    pause_study(field.launch((0,)).publish().lab, "study")
    prolific.fail("/transition/", fault)
    field.tick()
    assert "Day 0 is still recruiting on Prolific" in owner.read(OVERVIEW)
    field.tick(minutes=1)
    assert (statuses(prolific), "on Prolific" in owner.read(OVERVIEW)) == (["PAUSED"], False)
    launch_study(field.lab, "study")
    field.tick()
    assert statuses(prolific) == ["ACTIVE"]


def test_replicas_pause_once(field, prolific):
    pause_study(field.launch((0,)).publish().lab, "study")
    prolific.calls.clear()
    at_once(*[field.tick] * 4)
    assert sum(path.endswith("/transition/") for _, path in prolific.calls) == 1


@pytest.mark.parametrize("there", ["PAUSED", "COMPLETED", "AWAITING REVIEW"])
def test_what_the_researcher_halted_on_prolific_stays_so(field, prolific, owner, there):
    field.launch().publish(places=2).finish("P1")
    for day in (0, 3):
        prolific.study(day)["status"] = there
    before = places(prolific)
    for who in ("P2", "P3"):
        field.finish(who, status=None)
    for change in (close_study, launch_study):
        change(field.lab, "study")
        field.tick(days=1.5)
    assert (statuses(prolific), places(prolific)) == ([there, there], before)
    word = "paused" if there == "PAUSED" else "stopped"
    assert f"Day 3 was {word} on Prolific" in owner.read(OVERVIEW)
    prolific.study(3)["status"] = "ACTIVE"
    field.tick(minutes=1)
    assert places(prolific) == [2, 4]


def test_raising_day_0s_places_reopens_a_filled_study_but_not_a_stopped_one(field, prolific):
    field.launch((0,)).publish(places=1).finish("P1")
    field.tick(minutes=1)
    assert (statuses(prolific), places(prolific)) == (["AWAITING REVIEW"], [1])
    prolific_studies.raise_places(field.lab, "study", 2)
    assert statuses(prolific) == ["ACTIVE"]
    prolific.study(0)["status"] = "COMPLETED"
    with pytest.raises(Refusal, match="was stopped on Prolific"):
        prolific_studies.raise_places(field.lab, "study", 3)


def test_a_follow_up_takes_places_as_people_fall_due_and_uses_a_no_shows_again(field, prolific):
    field.launch().publish(places=100)
    for who, right in (("P1", 4), ("absent", 4), ("excluded", 0)):
        field.finish(who, right=right)
    field.tick(days=2.5)
    assert places(prolific) == [100, 1]
    field.finish("P2")
    field.tick(days=0.5)
    assert places(prolific) == [100, 3]
    field.finish("P1", 3)
    field.tick(days=2.5)
    assert (places(prolific), prolific.allow_list(3)) == ([100, 3], {"P2"})


def test_a_follow_up_that_filled_for_want_of_funds_goes_on_once_there_are_some(
    field, prolific, owner
):
    field.launch().publish()
    prolific.balance = 0
    for who in ("P1", "P2"):
        field.finish(who)
    field.tick(days=3)
    assert "Insufficient funds" in owner.read("/admin/studies/study/recruitment")
    field.finish("P1", 3)
    assert (statuses(prolific)[1], "P2" in prolific.allow_list(3)) == ("AWAITING REVIEW", True)
    prolific.balance = 10_000
    field.tick(minutes=1)
    assert (statuses(prolific)[1], places(prolific)[1]) == ("ACTIVE", 3)


def test_a_closed_study_can_be_stopped_on_prolific(field, prolific, owner):
    close_study(field.launch().publish().lab, "study")
    page = Page(owner, "/admin/studies/study/recruitment").press("Stop on Prolific")
    assert (statuses(prolific), bool(page.question)) == (["COMPLETED", "COMPLETED"], True)


def test_an_error_is_stored_without_ids_and_shown_to_owners_only(field, prolific, owner):
    field.launch().publish().finish("PERSON12345")
    prolific.fail("/participants/", Refuse(503, "Trouble with person12345"))
    field.tick(minutes=1)
    with field.lab.db.read() as tx:
        assert tx.get_one(ProlificWave, (1, 2)).error.endswith("Trouble with [ID].")
    overview = Researcher(field.app, "analyst").read(OVERVIEW)
    assert ("could not be kept up to date" in overview, "Trouble" in overview) == (True, False)
    field.tick(minutes=1)
    assert "Trouble" not in owner.read("/admin/studies/study/recruitment")


def screening_study(paid_stops=2, others=12):
    """At eight seconds a question, three of screening come before twelve others."""

    def form(name, count, more=""):
        asked = ", ".join(
            f'{{ name = "{name}{n}", label = "?", type = "choice", options = ["a", "b"]{more} }}'
            for n in range(count)
        )
        return f'parts.{name} = {{ type = "form", title = "Questions", questions = [{asked}] }}'

    return f"""title = "Screened"
contact = {{ name = "The test lab", email = "lab@example.org" }}
recruitment.paid_stops = {paid_stops}
parts.consent = {{ type = "consent", text = "{"word " * 100}" }}
{form("screen", 3, ", eligible = [1]")}
{form("rest", others)}
waves = [{{ day = 0, base_pay = 3.00, parts = ["consent", "screen", "rest"] }}]
"""


def publish_screening(field, text):
    create_study(field.lab, "study", text)
    launch_study(field.lab, "study")
    field.days = (0,)
    field.publish()
    with field.lab.db.read() as tx:
        terms = published.terms(tx, find_study(tx, "study").id, "prolific", 1)
    return terms and terms.screen_out_reward


@pytest.mark.parametrize(
    ("text", "cents"),
    [
        # Consent and screening take 48 of 144 seconds.
        (screening_study(), 100),
        # 48 of 848 seconds would be 11 cents, which is below Prolific's least.
        (screening_study(others=100).replace("3.00", "2.00"), 14),
    ],
    ids=["share", "least"],
)
def test_the_screen_out_pays_the_share_for_the_screening(field, prolific, text, cents):
    assert publish_screening(field, text) == cents
    (action,) = prolific.study(0)["completion_codes"][-1]["actions"]
    assert (action["fixed_screen_out_reward"], action["slots"]) == (cents, 2)


def test_someone_who_fails_the_screening_gets_the_code_that_prolific_pays(field, prolific):
    publish_screening(field, screening_study())
    admission = field.enter("P1")
    for data in ({"agreed": True}, {"answers": {f"screen{n}": 1 for n in range(3)}}):
        (trial,) = next_step(field.lab, admission.token, admission.tab).trials
        response = {"seq": trial["seq"], "tab": admission.tab, "age_ms": 0}
        response["data"] = data | {"duration_ms": 24_000}
        save(field.lab, Save.model_validate(vars(admission) | {"responses": [response]}))
    ending = next_step(field.lab, admission.token, admission.tab)
    prolific.submit("P1", code=ending.handback.code)
    assert (prolific.submissions["sub-P1-0"].status, prolific.paid()) == (
        "SCREENED OUT",
        {"P1": 100},
    )


def test_a_workspace_without_screen_outs_gets_a_draft_without(field, prolific, owner):
    prolific.has_screen_outs = False
    assert publish_screening(field, screening_study()) is None
    assert (statuses(prolific), len(prolific.study(0)["completion_codes"])) == (["ACTIVE"], 4)
    assert "owed a bonus instead" in owner.read("/admin/studies/study/recruitment")


@pytest.mark.parametrize("paused_here_first", [False, True])
def test_day_0_waits_when_its_screen_outs_run_out_and_goes_on_when_they_are_raised(
    field, prolific, owner, paused_here_first
):
    publish_screening(field, screening_study())
    if paused_here_first:
        pause_study(field.lab, "study")
        field.tick()
    for who in ("P1", "P2"):
        prolific.screen_out(who)
    launch_study(field.lab, "study")
    field.tick(minutes=1)
    assert statuses(prolific) == ["PAUSED"]
    assert "used all its paid screen-outs" in owner.read(OVERVIEW)
    push_study(field.lab, "study", screening_study(paid_stops=5))
    field.tick(minutes=1)
    (action,) = prolific.study(0)["completion_codes"][-1]["actions"]
    assert (statuses(prolific), action["slots"], places(prolific)) == (["ACTIVE"], 5, [10])
