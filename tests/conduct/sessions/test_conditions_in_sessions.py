import pytest
from sqlalchemy import select

from cuewave.conduct.invitations.due import people_due
from cuewave.conduct.simulation.people import simulate
from cuewave.conduct.studies.codes import rehearsal_pass
from cuewave.conduct.studies.lifecycle import create_study, find_study, launch_study
from cuewave.dashboard.flow import Retention
from cuewave.dashboard.view import View
from cuewave.exports.importing import import_published
from cuewave.operations.corrections import correcting
from cuewave.store.payments import LedgerRow
from cuewave.store.people import Participant
from cuewave.store.sessions import Session
from cuewave.store.states import Cohort
from cuewave.study.starters import preset_text
from tests.support import robot_files
from tests.support.imports import csv
from tests.support.studies import exported, prolific_link
from tests.support.visitor import Visitor
from tests.web.admin.researcher import Researcher

STUDY = """title = "Smoking"
contact = { name = "The test lab", email = "lab@example.org" }
[[waves]]
day = 0
base_pay = 6.00
parts = ["consent", "about", "craving", "health", "mood"]
[[waves]]
day = 3
base_pay = 2.00
parts = ["mood", "again"]
when = { answer = "about.smokes", is = ["Weekly", "Daily"] }
[[waves]]
day = 9
base_pay = 2.00
parts = ["mood", "again"]
[parts.consent]
type = "consent"
text = "This is a test."
[parts.about]
type = "form"
title = "You"
[[parts.about.questions]]
name = "smokes"
label = "Do you smoke?"
type = "choice"
options = ["Never", "Weekly", "Daily"]
required = false
[[parts.about.questions]]
name = "count"
label = "How many a day?"
type = "number"
when = { answer = "about.smokes", is = "Daily" }
[[parts.about.questions]]
name = "since"
label = "Since which year?"
type = "number"
required = false
when = { answer = "about.count", at_least = 10 }
[parts.craving]
type = "questionnaire"
title = "Craving"
options = ["No", "Yes"]
items = ["A", "B", "C"]
subscales.total = [1, 2, 3]
when = { answer = "about.smokes", is = [2, 3] }
[parts.health]
type = "mood"
when = { answer = "about.smokes", is = "Never" }
[parts.mood]
type = "mood"
[parts.again]
type = "form"
title = "Since then"
[[parts.again.questions]]
name = "fewer"
label = "Have you smoked less?"
type = "choice"
options = ["No", "Yes"]
when = { answer = "about.count", above = 0, day = 0 }
[[rules]]
name = "heavy"
effect = "flag"
when.all = [{ answer = "about.count", above = 20 }, { measure = "craving.total", at_least = 0 }]
"""
NEVER, WEEKLY, DAILY = {"smokes": 0}, {"smokes": 1}, {"smokes": 2, "count": 30, "since": None}


@pytest.fixture
def arrive(lab, client):
    create_study(lab, "study", STUDY)
    launch_study(lab, "study")
    return lambda who, day=0: Visitor(client, prolific_link(who, day)).enter()


def tell(visitor, answers):
    (form,) = visitor.reach("form")
    data = {"duration_ms": 1000.0, "answers": answers}
    visitor.save([{"seq": form["seq"], "tab": visitor.tab, "age_ms": 0, "data": data}])
    return visitor


def subject_of(lab, visitor):
    with lab.db.read() as tx:
        return tx.scalar(select(Session).filter_by(token=visitor.token)).participant.subject


def test_parts_questions_and_rules_follow_the_answers(lab, arrive):
    answers = (NEVER, WEEKLY, DAILY, {"smokes": None})
    people = [subject_of(lab, tell(arrive(f"P{n}"), a).finish()) for n, a in enumerate(answers)]

    sessions = exported(lab, "sessions").set_index("subject").loc[people]
    assert sessions.parts.tolist() == [
        "consent;about;health;mood",
        "consent;about;craving;mood",
        "consent;about;craving;mood",
        "consent;about;mood",
    ]
    surveys = exported(lab, "surveys").query("instrument == 'about'").fillna({"value": -1})
    rows = {
        who: dict(each[["item", "value"]].to_numpy()) for who, each in surveys.groupby("subject")
    }
    assert rows[people[1]] == {"smokes": -1}
    assert rows[people[2]] == {"smokes": -1, "count": 30, "since": -1}

    verdicts = exported(lab, "verdicts").set_index("subject").loc[people]
    assert verdicts.outcome.tolist() == [
        "not evaluated",
        "not evaluated",
        "failed",
        "not evaluated",
    ]
    assert set(verdicts.measure) == {"about.count;craving.total"}
    assert set(verdicts.condition) == {
        "the answer to about.count (“How many a day?”) is above 20, and craving.total is 0 or more"
    }


@pytest.mark.parametrize("answers", [{"smokes": 2}, {"smokes": 0, "count": 5}])
def test_the_server_checks_which_questions_were_asked(arrive, answers):
    assert tell(arrive("P1"), answers).next()[0]["part"] == "about"


def test_a_part_that_was_left_out_stays_out_on_resuming_and_counts_for_no_pay(lab, arrive):
    tell(arrive("P1"), NEVER).next()
    back = arrive("P1")
    (trial,) = back.next()
    # Consent is 4 words, the form 3 questions of 8 s, and each of two sliders 0.2 minutes.
    share = round((4 / 250 + 0.4) / (4 / 250 + 0.4 + 0.4), 3)
    assert (trial["part"], trial["progress"]) == ("health", share)
    back.withdraw()
    with lab.db.read() as tx:
        assert tx.scalars(select(LedgerRow.amount)).all() == [round(600 * share)]


def test_parts_that_rule_each_other_out_do_not_both_count_in_progress(arrive):
    (form,) = arrive("P1").reach("form")
    assert form["progress"] == round((4 / 250) / (4 / 250 + 0.4 + 0.2 + 0.2), 3)


def due_and_retention(lab):
    with lab.db.read() as tx:
        study = find_study(tx, "study")
        due = people_due(tx, study, lab.file(tx, study), lab.clock())
        retention = Retention(
            View(lab, tx, study, lab.file(tx, study), (Cohort.REAL,), lab.clock()), 2
        )
    return sorted(each.platform_id for each in due), retention.due, retention.still_open


def test_a_wave_is_offered_only_to_those_whom_it_is_for(lab, clock, arrive):
    endings = [tell(arrive(who), a).finish() for who, a in (("NO", NEVER), ("YES", DAILY))]
    tell(arrive("UNKNOWN"), {}).finish()
    next_visits = [each.find(r'<time datetime="([\d-]+)') for each in endings]
    assert next_visits[0] > next_visits[1]

    people = exported(lab, "participants").set_index("subject").days_not_offered.fillna(0)
    assert [people[subject_of(lab, each)] for each in endings] == [3, 0]

    clock.advance(days=3, hours=1)
    assert due_and_retention(lab) == (["YES"], 1, 1)
    assert [arrive(who, 3).outcome for who in ("NO", "UNKNOWN")] == ["not-invited"] * 2
    (form,) = arrive("YES", 3).reach("form")
    assert [(f["name"], f.get("when")) for f in form["show"]["fields"]] == [("fewer", None)]

    clock.advance(days=6)
    visitor = arrive("NO", 9)
    assert visitor.reach("form") == []
    assert visitor.outcome == "finished"


def test_after_a_void_the_new_sitting_decides(lab, clock, arrive):
    subject = subject_of(lab, tell(arrive("P1"), DAILY).finish())
    with correcting(lab, "study", subject, "A test") as correction:
        correction.void(1)
    tell(arrive("P1"), NEVER).finish()
    clock.advance(days=3, hours=1)
    assert due_and_retention(lab) == ([], 0, 0)


def test_deleting_answers_leaves_no_trace_of_them_in_plans(lab, arrive):
    tell(arrive("P1"), DAILY).finish().withdraw(delete_data=True)
    with lab.db.read() as tx:
        assert tx.scalar(select(Session.plan)) == ["consent", "about", "mood"]
        assert tx.scalar(select(Participant.waves_met)) is None


def test_a_pilot_who_skips_ahead_sees_what_conditions_guard(lab, client, arrive):
    with lab.db.read() as tx:
        link = f"/s/study?rehearsal={rehearsal_pass(find_study(tx, 'study'), Cohort.PILOT)}"
    assert Visitor(client, f"{link}&who=a&day=0&part=craving").enter().reach("questionnaire")
    assert Visitor(client, f"{link}&who=b&day=3").enter().reach("form")
    whole = tell(Visitor(client, f"{link}&who=c&day=0").enter(), NEVER)
    assert whole.reach("questionnaire") == []


def test_simulated_people_pass_over_a_wave_and_come_to_the_next(lab, arrive):
    simulate(lab, "study", 8, seed=1)
    sessions = exported(lab, "sessions", rehearsal=True)
    smokers = set(sessions[sessions.about_smokes.isin(["Weekly", "Daily"])].subject)
    assert set() < set(sessions.query("day == 3").subject) <= smokers
    assert set(sessions.query("day == 9").subject) - smokers


def test_someone_who_is_screened_out_is_paid_a_share_of_the_whole(lab, client):
    """Their first answer has ruled out the craving scale, which must not raise their share."""
    text = STUDY.replace('"craving", "health", "mood"]', '"mood", "craving"]')
    text += '[groups.sad]\nwhen = { measure = "mood.value", at_most = 0 }'
    create_study(lab, "study", text)
    launch_study(lab, "study")
    visitor = tell(Visitor(client, prolific_link()).enter(), NEVER).finish()
    assert visitor.outcome == "ineligible"
    share = round((4 / 250 + 0.4 + 0.2) / (4 / 250 + 0.4 + 0.2 + 0.2), 3)
    with lab.db.read() as tx:
        assert tx.scalars(select(LedgerRow.amount)).all() == [pytest.approx(600 * share, abs=1)]


def test_imported_people_are_judged_across_days_and_counted_in_their_own_waves(lab, app):
    text = preset_text("robot-modified").replace(
        "day = 3\n", 'day = 3\nwhen = { measure = "mood.value", at_most = 0.25 }\n'
    )
    text += """
[[rules]]
name = "both"
effect = "flag"
days = [3]
when.all = [{ answer = "gad7.1", at_least = 0, day = 0 }, { measure = "robot.accuracy", above = 0 }]
"""
    create_study(lab, "study", text)
    trials = [robot_files.trials(people=3), robot_files.trials(people=1, session=2)]
    surveys = robot_files.surveys(people=3).assign(mood=[0.1, 0.9, 0.9])
    import_published(lab, "study", [csv(each) for each in trials], [csv(surveys)])
    assert exported(lab, "verdicts").query("rule == 'both'").outcome.tolist() == ["failed"]
    with lab.db.read() as tx:
        met = tx.scalars(select(Participant.waves_met).order_by(Participant.subject)).all()
    assert met == [";2;", ";-2;", ";-2;"]
    methods = Researcher(app).read("/admin/studies/study/methods")
    assert "Day 3 is offered mood.value is 0.25 or less" in methods
