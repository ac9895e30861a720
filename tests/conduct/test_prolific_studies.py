"""Connecting, drafts, publishing and allow-lists."""

import pytest

from cuewave.conduct import prolific_account, prolific_studies
from cuewave.conduct.studies import push_study
from cuewave.errors import Refusal
from cuewave.store.outreach import ProlificAccount, ProlificWave
from tests.support.fieldwork import at_once, tiny_study
from tests.support.prolific import TOKEN, WORKSPACE

pytest_plugins = ["tests.support.outside"]

FILTER = 'prolific.filters = [{ filter_id = "age", selected_range = { lower = 18, upper = 40 } }]'


def test_the_token_is_checked_and_stored_encrypted(field, prolific):
    field.launch()
    with pytest.raises(Refusal, match="401"):
        prolific_account.connect(field.lab, "study", "mistyped", WORKSPACE)
    prolific.currency = "GBP"
    with pytest.raises(Refusal, match="pays in GBP and the study in USD"):
        field.connect()
    prolific.currency = "USD"
    field.connect()
    with field.lab.db.read() as tx:
        assert TOKEN not in tx.get_one(ProlificAccount, 1).sealed_token


def test_each_wave_gets_an_unpublished_draft_and_no_follow_up_is_open_to_all(field, prolific):
    field.launch((0, 3, 14), FILTER).connect(places=40)
    first, *later = drafts = list(prolific.studies.values())
    assert first["filters"] == [{"filter_id": "age", "selected_range": {"lower": 18, "upper": 40}}]
    assert [draft["filters"] for draft in later] == [
        [{"filter_id": "participant_group_allowlist", "selected_values": [group]}]
        for group in prolific.groups
    ]
    assert later[1]["external_study_url"] == (
        "https://lab.example/s/study?day=14&PROLIFIC_PID={{%PROLIFIC_PID%}}"
        "&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )
    for draft in drafts:
        assert (draft["status"], draft["device_compatibility"]) == ("UNPUBLISHED", ["desktop"])
        assert (draft["reward"], draft["total_available_places"]) == (400, 40)
    assert len({code["code"] for draft in drafts for code in draft["completion_codes"]}) == 12
    assert first["completion_codes"][0]["code"] == field.finish("P1").handback.code


def test_drafts_cut_short_and_then_double_clicked_keep_their_own_allow_lists(field, prolific):
    prolific.fail("/participant-groups/", 503)
    with pytest.raises(Refusal, match="503"):
        field.launch().connect()
    at_once(*[lambda: prolific_studies.create_drafts(field.lab, "study", 10)] * 2)
    assert sum("day=0" in draft["external_study_url"] for draft in prolific.studies.values()) == 1
    with field.lab.db.read() as tx:
        ours = tx.get_one(ProlificWave, (1, 2))
    assert prolific.studies[ours.remote_id]["filters"][0]["selected_values"] == [ours.group_id]


def test_a_draft_edited_to_cost_more_or_admit_others_is_not_published(field, prolific):
    field.launch(more=FILTER).connect()
    for day, edit, cause in (
        (0, {"reward": 40_000}, "reward is 40000"),
        (0, {"total_available_places": 1000}, "places is 1000"),
        (0, {"filters": []}, "lacks the study file's filter age"),
        (3, {"filters": []}, "lacks its allow-list"),
    ):
        number = prolific.study_id(day)
        draft = prolific.studies[number]
        prolific.studies[number] = draft | edit
        with pytest.raises(Refusal, match=cause):
            prolific_studies.publish(field.lab, "study", field.wave(day))
        assert prolific.studies[number]["status"] == "UNPUBLISHED"
        prolific.studies[number] = draft


def test_a_code_changed_since_the_draft_is_the_one_published(field, prolific):
    field.launch((0,)).connect()
    push_study(field.lab, "study", tiny_study((0,), wave='completion_code = "NEWCODE"'))
    prolific_studies.publish(field.lab, "study", 1)
    (study,) = prolific.studies.values()
    assert (study["status"], study["completion_codes"][0]["code"]) == ("ACTIVE", "NEWCODE")


def test_a_wave_published_on_prolifics_site_is_adopted(field, prolific):
    field.launch().connect().finish("P1")
    field.tick(days=3)
    assert (field.messaged(), field.by_hand()) == ([], [("P1", 3, "invite")])
    prolific.studies[prolific.study_id(3)].update(status="ACTIVE", total_available_places=99)
    prolific_studies.publish(field.lab, "study", 2)
    field.tick(minutes=1)
    assert (field.messaged(), field.by_hand()) == (["P1"], [])


def test_a_follow_up_gains_a_place_for_each_further_person_invited(field, prolific):
    field.launch().publish(places=1)
    for who, right in (("P1", 4), ("P2", 4), ("excluded", 0)):
        field.finish(who, right=right)
    field.tick(days=3)
    assert [study["total_available_places"] for study in prolific.studies.values()] == [1, 2]


def test_an_allow_list_that_cannot_be_updated_is_reported_until_it_can(field, prolific):
    field.launch().publish()
    prolific.fail("/participants/", 503)
    errors = []
    for _ in range(2):
        field.tick(minutes=1)
        with field.lab.db.read() as tx:
            errors.append(tx.get_one(ProlificWave, (1, 2)).error)
    assert errors == ["Prolific answered 503 Service Unavailable", ""]
