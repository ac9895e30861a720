"""Groups with quotas."""

import json
from collections import Counter

import pytest
from sqlalchemy import select

from cuewave.conduct.sessions.endings import Ending
from cuewave.conduct.sessions.withdrawal import withdraw
from cuewave.conduct.studies.codes import rehearsal_pass
from cuewave.conduct.studies.lifecycle import launch_study, push_study
from cuewave.operations.erasure import erase
from cuewave.operations.restoring import restore
from cuewave.platforms.base import BadLink
from cuewave.store.backup import back_up
from cuewave.store.people import Participant
from cuewave.store.sessions import ScreenOut
from cuewave.store.states import Override
from cuewave.store.studies import Study
from cuewave.study.problems import StudyRefusal
from tests.support.consent import answer_consent
from tests.support.fieldwork import at_once
from tests.support.groups import (
    BETWEEN,
    HIGH,
    LOW,
    answer_screening,
    screen,
    screening_study,
    take_part,
)
from tests.support.studies import exported
from tests.web.admin.researcher import Researcher, words

pytest_plugins = ["tests.support.outside"]


def outcome(field, who):
    table = exported(field.lab, "participants").astype(object).fillna("").set_index("subject")
    return tuple(table.loc[field.person(who).subject, ["group", "screened_out", "full_group"]])


def test_each_way_through_the_screening_is_paid_counted_and_invited_rightly(field):
    field.launch_text(screening_study(high=1))
    scores = {"high": HIGH, "low": LOW, "between": BETWEEN, "late": HIGH, "silent": None}
    endings = [take_part(field, who, score).name for who, score in scores.items()]
    assert endings == ["finished"] * 2 + ["ineligible"] * 3
    assert take_part(field, "careless", LOW, right=0).name == "finished"
    assert [outcome(field, who) for who in scores] == [
        ("high", "", ""),
        ("low", "", ""),
        ("", "no-group", ""),
        ("", "group-full", "high"),
        ("", "unknown", ""),
    ]
    assert exported(field.lab, "participants")["excluded"].sum() == 1

    minutes = {name: part.minutes() for name, part in field.file.parts.items()}
    share = 400 * (minutes["consent"] + minutes["screen"]) / sum(minutes.values())
    for who in ("between", "late", "silent"):
        assert [(row.kind, row.amount) for row in field.ledger(who)] == [
            ("partial", pytest.approx(share, abs=1))
        ]
    field.clock.advance(days=3)
    assert [who for who, _, _ in field.by_hand()] == ["high", "low"]
    assert field.enter("between", day=3).name == "not-invited"

    owner, study = Researcher(field.app), "/admin/studies/study"
    overview, methods = owner.read(study), owner.read(f"{study}/methods")
    assert "high full 1 included, of 1 wanted Joined 1 Playing 0 Excluded 0" in overview
    assert "low 1 included, of 2 wanted Joined 2 Playing 0 Excluded 1" in overview
    assert "Consented 6 Screened out 3 Finished day 0 3 Excluded 1 Included 2" in methods
    assert "1 fitted no group, 1 found their group full and 1 lacked a value" in methods
    assert "Your score? Mean 10.00, range 10 to 10 1 answered Mean 4.00, range 4 to 4" in methods
    assert "3 people (screened out)" in owner.read(f"{study}/people?show=screened-out")
    assert "2 people (group low)" in owner.read(f"{study}/people?show=group-low")
    late = owner.read(f"{study}/people/{field.person('late').subject}")
    assert "They found their group full (high)" in late


def test_the_ending_is_the_same_for_every_reason_and_for_every_later_try(field):
    field.launch_text(screening_study(high=1))
    screen(field, "first", HIGH)
    pages = set()
    for who, score in (("between", BETWEEN), ("late", HIGH), ("silent", None)):
        screen(field, who, score)
        again = field.visitor(f"PROLIFIC_PID={who}&SESSION_ID=sub-{who}-0").finish()
        pages.add(words(again.ending["html"]))
        assert len(field.ledger(who)) == 1
    (page,) = pages
    assert "We have no place for you" in page and "Your time will be paid for" in page
    assert field.enter({"prolific_pid": "between", "session_id": "another"}).name == "other-link"


@pytest.mark.long
def test_200_simultaneous_screenings_fill_two_quotas_exactly_with_balanced_cells(field):
    field.launch_text(screening_study(60, 30, 'counterbalance.side = ["a", "b", "c"]'))
    asks = [answer_screening(field, f"P{n}", HIGH if n % 2 else LOW) for n in range(200)]
    results = at_once(*asks)
    assert sum(isinstance(each, Ending) for each in results) == 110
    assert Counter((each.group, each.cell) for each in field.rows(Participant)) == {
        **{("high", cell): 20 for cell in "abc"},
        **{("low", cell): 10 for cell in "abc"},
        (None, ""): 110,
    }
    assert field.enter("newcomer").name == "full"


def excluded(field):
    field.play(field.enter("holder"), right=0)


def withdrawn(field):
    withdraw(field.lab, field.enter("holder").token, delete_data=False)


def idle(field):
    field.clock.advance(minutes=31)


def erased(field):
    field.play(field.enter("holder"))
    erase(field.lab, "study", field.person("holder").subject, again=True)


def raised(field):
    push_study(field.lab, "study", screening_study(high=2))


@pytest.mark.parametrize("change", [excluded, withdrawn, idle, erased, raised])
def test_a_place_comes_free(field, change):
    field.launch_text(screening_study(high=1))
    screen(field, "holder", HIGH)
    screen(field, "early", HIGH)
    answer_screening(field, "next", HIGH)
    change(field)
    assert field.play(field.enter("next")).name == "finished"
    screen(field, "late", HIGH)
    assert [field.person(who).group for who in ("early", "next", "late")] == [None, "high", None]


def test_whoever_comes_back_or_is_taken_back_keeps_their_group_above_its_capacity(field):
    field.launch_text(screening_study(high=1))
    take_part(field, "excluded", HIGH, right=0)
    screen(field, "holder", HIGH)
    idle(field)
    take_part(field, "next", HIGH)
    assert field.play(field.enter("holder")).name == "finished"
    with field.correct("excluded") as correction:
        correction.override(Override.INCLUDE)
    assert "3 included, of 1 wanted" in Researcher(field.app).read("/admin/studies/study")


def test_a_void_keeps_a_group_and_lets_someone_without_one_be_screened_again(field):
    field.launch_text(screening_study())
    take_part(field, "member", HIGH)
    screen(field, "other", BETWEEN)
    for who in ("member", "other"):
        with field.correct(who) as correction:
            correction.void(1)
    assert outcome(field, "other") == ("", "", "")
    assert [take_part(field, who, LOW).name for who in ("member", "other")] == ["finished"] * 2
    assert [outcome(field, who)[0] for who in ("member", "other")] == ["high", "low"]
    base = [row for row in field.ledger("other") if row.kind in ("base", "partial")]
    assert sum(row.amount for row in base if row.state != "written-off") == 400


def test_a_member_who_declined_a_second_consent_needs_a_free_place_to_begin_again(field):
    more = 'parts.more = { type = "consent", text = "And the game?" }'
    field.launch_text(screening_study(1, more=more).replace("'screen', ", "'screen', 'more', "))
    screen(field, "unsure", HIGH)
    assert answer_consent(field, field.enter("unsure"), agreed=False)().name == "declined"
    take_part(field, "next", HIGH)
    assert answer_consent(field, field.enter("unsure"))().name == "full"


def test_a_restore_keeps_groups_reasons_and_places(field, tmp_path):
    field.launch_text(screening_study(high=1))
    take_part(field, "member", HIGH)
    screen(field, "late", HIGH)
    back_up(field.lab.db, tmp_path / "backup")
    restore(field.lab, tmp_path / "backup", replace=True)
    launch_study(field.lab, "study")
    screen(field, "later", HIGH)
    assert outcome(field, "member") == ("high", "", "")
    assert outcome(field, "late") == outcome(field, "later") == ("", "group-full", "high")


def test_someone_who_leaves_after_the_last_answer_is_still_screened_and_paid(field):
    field.launch_text(screening_study())
    answer_screening(field, "gone", BETWEEN)
    field.tick(minutes=2)
    assert (outcome(field, "gone")[1], len(field.ledger("gone"))) == ("no-group", 1)


def test_a_day_0_of_screening_alone_decides_before_it_finishes(field):
    field.launch_text(
        screening_study().replace("'screen', 'robot'", "'screen'").replace(", days = [0]", "")
    )
    assert screen(field, "in", LOW).name == "finished"
    assert screen(field, "out", BETWEEN).name == "ineligible"
    assert [row.amount for row in field.ledger("out")] == [400]


def test_deleting_answers_deletes_what_was_derived_from_them(field):
    field.launch_text(screening_study(high=1))
    take_part(field, "member", HIGH)
    screen(field, "late", HIGH)
    for who in ("member", "late"):
        withdraw(field.lab, field.enter(who).token, delete_data=True)
    with field.lab.db.read() as tx:
        assert (field.person("member").group, tx.scalars(select(ScreenOut)).all()) == (None, [])
    assert take_part(field, "next", HIGH).name == "finished"


def test_no_more_are_screened_at_once_than_there_are_paid_stops_left(field):
    field.launch_text(screening_study(more="recruitment.paid_stops = 3"))
    screen(field, "out", BETWEEN)
    asks = [answer_screening(field, who, BETWEEN) for who in ("one", "two")]
    assert answer_consent(field, field.enter("three"))().name == "full"
    assert [ask().name for ask in asks] == ["ineligible"] * 2
    assert field.enter("four").name == "paused"


def test_a_factor_that_the_screening_depends_on_is_drawn_first_and_the_rest_within_the_group(field):
    more = """counterbalance = { side = ["l", "r"], wording = ["x", "y"] }
parts.mood = { type = "mood", only_when = { side = "l" } }"""
    text = screening_study(9, 9, more).replace("'screen', ", "'screen', 'mood', ")
    level = '{ level = "wording", is = "x" }'
    low = '{ measure = "screen.score", at_most = 4 }'
    field.launch_text(text.replace(low, f"{{ all = [{low}, {level}] }}"))
    people = [f"P{n}" for n in range(8)]
    asks = [answer_screening(field, who, HIGH) for who in people]
    first = [field.person(who).cell for who in people]
    assert Counter(first) == {"/x": 4, "/y": 4}
    parts = [ask().trials[0]["part"] for ask in asks]
    cells = [field.person(who).cell for who in people]
    assert Counter(cells) == dict.fromkeys(("l/x", "l/y", "r/x", "r/y"), 2)
    assert [cell[1:] for cell in cells] == first
    assert parts == ["mood" if cell[0] == "l" else "robot" for cell in cells]


def test_a_pilot_can_be_screened_or_put_into_a_group_and_a_real_person_cannot_choose(field):
    field.launch_text(screening_study(high=1))
    pilot = {"rehearsal": rehearsal_pass(field.rows(Study)[0], "pilot")}
    for number in "12":
        screen(field, pilot | {"who": number}, HIGH)
    screen(field, pilot | {"who": "3", "group": "low"}, BETWEEN)
    field.enter(pilot | {"who": "4", "group": "low"}, day=3)
    field.enter(pilot | {"who": "5"}, day=3)
    screen(field, {"prolific_pid": "P1", "session_id": "s", "group": "low"}, HIGH)
    groups = [each.group for each in field.rows(Participant)]
    assert groups == ["high", "high", "low", "low", "high", "high"]
    with pytest.raises(BadLink, match="names a group"):
        field.enter(pilot | {"who": "6", "group": "other"})


def test_a_launch_freezes_who_fits_and_the_order(field):
    text = screening_study()
    field.launch_text(text)
    high, low = (line for line in text.splitlines() if line.startswith("groups."))
    swapped = text.replace(f"{high}\n{low}", f"{low}\n{high}")
    for edited in (text.replace("at_least = 10", "at_least = 9"), swapped):
        with pytest.raises(StudyRefusal, match=r"groups.*the launch froze"):
            push_study(field.lab, "study", edited)


def test_prolific_pays_a_screen_out_pauses_when_all_are_full_and_hears_of_no_group(field):
    text = screening_study(1, 1).replace("groups.high", "groups.anxious")
    field.launch_text(text).publish()
    ending = screen(field, "between", BETWEEN)
    codes = {each["code"]: each for each in field.prolific.study(0)["completion_codes"]}
    (action,) = codes[ending.handback.code]["actions"]
    (row,) = field.ledger("between")
    assert (row.route, row.amount) == ("screen-out", action["fixed_screen_out_reward"])
    assert action["slots"] == 20
    for who, score, status in (("one", HIGH, "ACTIVE"), ("two", LOW, "PAUSED")):
        field.prolific.submit(who, code=take_part(field, who, score).handback.code)
        field.tick(minutes=1)
        assert field.prolific.study(0)["status"] == status
    field.tick(days=3)
    assert sorted(field.messaged()) == ["one", "two"]
    prolific = field.prolific
    sent = json.dumps([prolific.studies, prolific.messages, prolific.calls], default=str)
    assert "anxious" not in sent
