"""Connecting, drafts and publishing."""

import pytest
import tomlkit

from cuewave.conduct.prolific import account as prolific_account
from cuewave.conduct.prolific import studies as prolific_studies
from cuewave.conduct.studies.lifecycle import create_study, launch_study, pause_study, push_study
from cuewave.errors import Refusal
from cuewave.store.prolific import ProlificAccount, ProlificWave
from cuewave.study.starters import preset_text
from tests.support.fieldwork import at_once, tiny_study
from tests.support.prolific import AFTER_ACTING, FIRST_PROJECT, TOKEN, WORKSPACE, Refuse, Reply
from tests.support.studies import filled_in
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]

FILTER = 'prolific.filters = [{ filter_id = "age", selected_range = { lower = 18, upper = 40 } }]'


def tab(field):
    return Page(Researcher(field.app), "/admin/studies/study/recruitment")


def statuses(prolific):
    return [study["status"] for study in prolific.studies.values()]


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
        assert (draft["reward"], "content_warnings" in draft) == (400, False)
    assert [draft["total_available_places"] for draft in drafts] == [40, 1, 1]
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
        (0, {"reward": 40_000}, r"reward is \$400.00"),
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


def test_drafts_go_into_a_project_of_the_workspace_that_was_checked(field, prolific):
    field.launch()
    with pytest.raises(Refusal, match="not in this workspace"):
        prolific_account.connect(field.lab, "study", TOKEN, WORKSPACE, FIRST_PROJECT)
    field.connect()
    (project,) = {draft["project"] for draft in prolific.studies.values()}
    assert prolific.projects[project]["workspace"] == WORKSPACE
    prolific.study(0)["project"] = FIRST_PROJECT
    prolific_studies.publish(field.lab, "study", 1)
    assert prolific.study(0)["project"] == project


def test_a_project_that_the_researcher_names_is_used(field, prolific):
    prolific.projects["mine"] = {"title": "Mine", "workspace": WORKSPACE}
    prolific_account.connect(field.launch().lab, "study", TOKEN, WORKSPACE, "mine")
    prolific_studies.create_drafts(field.lab, "study", 5)
    assert ({s["project"] for s in prolific.studies.values()}, len(prolific.projects)) == (
        {"mine"},
        2,
    )


@pytest.mark.parametrize("fault", AFTER_ACTING)
def test_lost_replies_leave_no_twin_project_group_or_draft(field, prolific, fault):
    page = tab(field.launch()).press("Connect", token=TOKEN, workspace=WORKSPACE)
    prolific.fail("/studies/", fault, fault, method="POST")
    for path in ("/projects/", "/participant-groups/"):
        prolific.fail(path, fault, method="POST")
    for _ in range(5):
        page.press("Make the drafts", places="10")
    assert (len(prolific.studies), len(prolific.groups), len(prolific.projects)) == (2, 1, 2)
    page.press("Publish day 0", agreed="on").press("Publish day 3", agreed="on")
    assert statuses(prolific) == ["ACTIVE", "ACTIVE"]


def test_a_double_click_makes_one_draft_a_wave(field, prolific):
    prolific_account.connect(field.launch().lab, "study", TOKEN, WORKSPACE)
    at_once(*[lambda: prolific_studies.create_drafts(field.lab, "study", 10)] * 3)
    assert (len(prolific.studies), len(prolific.groups)) == (2, 1)


def test_mistyped_places_are_put_right_from_the_tab(field, prolific):
    page = tab(field.launch().connect(places=1000)).press("Update the drafts", places="10")
    page.press("Publish day 0", agreed="on")
    assert (prolific.study(0)["total_available_places"], len(prolific.studies)) == (10, 2)
    page.press("Raise the places", places="12")
    assert "from 10 to 12? Each costs $5.60 with fees" in page.question
    assert "never lowers" in page.press("Raise the places", places="11").text
    assert prolific.study(0)["total_available_places"] == 12


def test_a_draft_and_a_group_deleted_on_prolific_are_made_again(field, prolific):
    page = tab(field.launch().connect())
    del prolific.studies[prolific.study_id(3)]
    prolific.groups.clear()
    assert "has been deleted on Prolific" in page.press("Publish day 3", agreed="on").text
    page.press("Update the drafts", places="10").press("Publish day 3", agreed="on")
    field.finish("P1")
    field.tick(days=3)
    assert (statuses(prolific), prolific.allow_list(3)) == (["UNPUBLISHED", "ACTIVE"], {"P1"})


def test_updating_a_draft_keeps_the_words_and_filters_added_on_prolific(field, prolific):
    page = tab(field.launch(more=FILTER).connect())
    added = {"filter_id": "handedness", "selected_values": ["0"]}
    prolific.study(0).update(filters=[added], description="Their words")
    page.press("Update the drafts", places="10").press("Publish day 0", agreed="on")
    study = prolific.study(0)
    assert [each["filter_id"] for each in study["filters"]] == ["handedness", "age"]
    assert (study["status"], study["description"]) == ("ACTIVE", "Their words")


def test_a_paused_study_can_publish_a_follow_up_but_not_day_0(field, prolific):
    pause_study(field.launch().connect().lab, "study")
    page = tab(field).press("Publish day 3", agreed="on").press("Publish day 0", agreed="on")
    assert statuses(prolific) == ["UNPUBLISHED", "ACTIVE"]
    assert "paused or full here" in page.text


@pytest.mark.parametrize(
    ("age", "countries", "same"),
    [
        ({"lower": 18, "upper": 100}, ["1", "0"], True),
        ({"lower": "18"}, ["0", "1"], True),
        ({"lower": 17, "upper": 100}, ["0", "1"], False),
        ({"upper": 100}, ["0", "1"], False),
        ({"lower": 18}, ["0", "1", "2"], False),
        ({"lower": 18}, ["0"], False),
    ],
)
def test_filters_are_compared_by_meaning(field, prolific, age, countries, same):
    ours = """prolific.filters = [
        { filter_id = "age", selected_range = { lower = 18 } },
        { filter_id = "country", selected_values = ["0", "1"] },
    ]"""
    field.launch((0,), ours).connect()
    prolific.study(0)["filters"] = [
        {"filter_id": "country", "selected_values": countries},
        {"filter_id": "age", "selected_range": age},
    ]
    page = tab(field).press("Publish day 0", agreed="on")
    assert (statuses(prolific) == ["ACTIVE"], "lacks" not in page.text) == (same, same)


@pytest.mark.parametrize("around", ["%s", '{ filter_id = "or", selected_filters = [%s] }'])
def test_an_emptied_allow_list_is_not_sent(field, prolific, around):
    filters = around % '{ filter_id = "custom_allowlist", selected_values = [] }'
    emptied = f"prolific.filters = [{filters}]"
    with pytest.raises(Refusal, match="has no `selected_values`"):
        field.launch((0,), emptied).connect()
    assert not prolific.studies


def test_a_200_with_other_json_is_explained_on_the_tab(field, prolific):
    page = tab(field.launch().connect())
    prolific.fail("/", Reply({"maintenance": True}))
    assert "reply could not be read" in page.press("Publish day 0", agreed="on").text


def test_the_cost_with_fees_and_the_balance_are_shown_before_publishing(field, prolific):
    prolific.balance = 15_000
    page = tab(field.launch().connect(places=30))
    # 30 places of $4.00, and 40% in fees.
    assert "Spend up to $168.00 with fees" in page.text
    assert "Spend $5.60 now, with fees, and $5.60 for each person" in page.text
    assert "had $150.00 available" in page.text
    assert "more than the balance" in page.text
    assert "Insufficient funds" in page.press("Publish day 0", agreed="on").text
    prolific.balance = 20_000
    assert "more than the balance" not in page.press("Check the balance").text
    assert "had $32.00 available" in page.press("Publish day 0", agreed="on").text


def test_pay_raised_since_the_draft_is_what_is_published(field, prolific):
    field.launch((0,)).connect()
    push_study(field.lab, "study", tiny_study((0,)).replace("base_pay = 4.00", "base_pay = 5.00"))
    prolific_studies.publish(field.lab, "study", 1)
    assert (prolific.study(0)["reward"], "$5.00" in prolific.study(0)["description"]) == (500, True)


def test_a_publication_whose_reply_was_lost_is_noticed(field, prolific):
    page = tab(field.launch((0,)).connect())
    prolific.fail("/transition/", AFTER_ACTING[0])
    assert "may have been published" in page.press("Publish day 0", agreed="on").text
    field.tick(minutes=1)
    assert "Publish day 0" not in page.open().text


def preset_on_prolific(field, preset):
    file = tomlkit.parse(filled_in(preset_text(preset)))
    if preset == "gem":
        file["parts"]["gem"]["lottery_chance"] = 0.01
        file["pay"]["exchange_rates"] = {"EUR": 0.86}
    field.prolific.currency = file["pay"]["currency"]
    create_study(field.lab, "study", tomlkit.dumps(file))
    launch_study(field.lab, "study")
    return field.connect()


def test_the_robot_presets_are_marked_sensitive(field, prolific):
    preset_on_prolific(field, "robot-modified")
    for draft in prolific.studies.values():
        assert draft["content_warnings"] == ["sensitive"]
        assert "anxiety" in draft["content_warning_details"]


def test_the_gem_preset_pays_those_whom_it_screens_out(field, prolific):
    preset_on_prolific(field, "gem")
    types = [code["code_type"] for code in prolific.study(0)["completion_codes"]]
    assert types == ["COMPLETED", "NO_CONSENT", "OTHER", "INCOMPATIBLE_DEVICE", "FIXED_SCREENOUT"]


def test_a_screen_out_refused_only_on_publishing_is_dropped(field, prolific):
    preset_on_prolific(field, "gem")
    prolific.fail("/transition/", Refuse(400, "Screen-outs are not available"))
    prolific_studies.publish(field.lab, "study", 1)
    assert (statuses(prolific), len(prolific.study(0)["completion_codes"])) == (["ACTIVE"], 4)
