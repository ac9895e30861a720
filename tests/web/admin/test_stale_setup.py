"""A page of Setup that was left open while the study changed in another tab."""

import pytest

from cuewave.conduct.studies.lifecycle import create_study, current_file
from cuewave.study.starters import preset_text
from tests.dashboard.cast import STUDY
from tests.support.studies import filled_in
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher
from tests.web.admin.setup_form import SetupForm, stored_text

pytestmark = pytest.mark.sqlite_is_enough


@pytest.fixture
def owner(app, lab):
    create_study(lab, "study", filled_in(preset_text("robot-case-control")))
    return Researcher(app)


def groups(lab):
    return [(name, each.capacity) for name, each in current_file(lab, "study").groups.items()]


def test_a_version_that_the_question_did_not_show_is_not_launched(lab, owner):
    asked = Page(owner, f"{STUDY}/setup").press("Launch", agree=False)
    SetupForm(owner, "wave?which=0").save({"wave.base_pay": "14"})
    assert "the study was not launched" in asked.press("Yes").text
    assert "Before launch" in asked.text
    assert "The study is live" in asked.press("Launch").text
    assert "Day 0 pays $14.00" in asked.question


def test_groups_keep_the_order_that_another_tab_gave_them(lab, owner):
    stale, renaming = SetupForm(owner, "groups"), SetupForm(owner, "groups")
    SetupForm(owner, "groups").do("down study.groups 0").save()
    stale.save({"study.groups.0.capacity": "30"})
    assert groups(lab) == [("comparison", 60), ("anxious", 30)]
    renaming.refused({"study.groups.1._": "calm"})
    assert "Replace those changes with mine" in renaming.text


def test_a_renamed_group_keeps_its_place_beside_another_tabs_change(lab, owner):
    stale = SetupForm(owner, "groups")
    SetupForm(owner, "groups").save({"study.groups.1.capacity": "30"})
    stale.save({"study.groups.0._": "worried"})
    assert groups(lab) == [("worried", 60), ("comparison", 30)]


def swap_two_waves(owner):
    owner.post(f"{STUDY}/arrange", do="swap", version=3, day=14, other=28)


def pay_in_pounds(owner):
    SetupForm(owner, "pay").save({"study.pay.currency": "GBP"})


def drop_the_first_item(owner):
    gad7 = SetupForm(owner, "part?which=gad7")
    gad7.fill({"part.items": gad7.values["part.items"].strip().partition("\n")[2]}).press().save()


@pytest.mark.parametrize(
    ("meanwhile", "topic", "typed", "said"),
    [
        (swap_two_waves, "wave?which=14", {"wave.retention_bonus": "2.22"}, "Waves were moved"),
        (pay_in_pounds, "wave?which=14", {"wave.base_pay": "$6"}, "changed to GBP"),
        (drop_the_first_item, "part?which=gad7", {"part.reversed": "3"}, "gad7 got other numbers"),
    ],
)
def test_a_form_asks_again_if_its_numbers_now_mean_something_else(
    lab, owner, meanwhile, topic, typed, said
):
    SetupForm(owner, "wave?which=14").save({"wave.base_pay": "4.75"})
    SetupForm(owner, "wave").save({"wave.day": "28", "wave.base_pay": "9"})
    stale, untouched = SetupForm(owner, topic), SetupForm(owner, topic)
    meanwhile(owner)
    before = stored_text(lab)
    assert "Nothing had changed" in untouched.save().text
    stale.refused(typed)
    assert said in stale.text
    assert stored_text(lab) == before
    stale.save(replacing="4")
    assert stored_text(lab) != before
