"""Setup's forms, through the pages."""

import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuewave.conduct.studies.lifecycle import create_study, current_file, study_paths
from cuewave.core.resources import TEMPLATES
from cuewave.dashboard.view import open_view
from cuewave.study.forms.sheets import TOPICS
from cuewave.study.starters import preset_files, preset_text
from cuewave.study.toml_edits import as_tables
from cuewave.study.toml_layout import value_text
from tests.dashboard.cast import STUDY
from tests.study.test_experiment import TASK
from tests.study.test_folder import zipped
from tests.support.studies import filled_in, live_study, short_robot
from tests.support.tasks import reinstall
from tests.web.admin.forms import Page
from tests.web.admin.researcher import PASSWORD, Researcher
from tests.web.admin.setup_form import SetupForm, stored_text

__all__ = ["reinstall"]
pytestmark = pytest.mark.sqlite_is_enough
ROBOT = preset_text("robot-modified")


@pytest.fixture
def owner(app):
    return Researcher(app)


@pytest.fixture
def form(lab, owner):
    create_study(lab, "study", ROBOT)
    return lambda topic: SetupForm(owner, topic)


def tables(lab):
    return as_tables(stored_text(lab))


def every_form(file):
    waves = [f"wave?which={wave.day}" for wave in file.waves]
    return [*TOPICS, *waves, *(f"part?which={name}" for name in file.parts)]


def assert_saves_nothing(lab, owner, name, topic):
    before = stored_text(lab, name)
    assert "Nothing had changed" in SetupForm(owner, topic, name).save().text, topic
    assert stored_text(lab, name) == before


@pytest.mark.parametrize("preset", ["robot-case-control", "gem", "jspsych"])
def test_every_form_of_a_preset_is_saved_unchanged_and_shows_no_toml(lab, owner, preset):
    create_study(lab, "study", preset_text(preset), preset_files(preset))
    before = stored_text(lab)
    for topic in every_form(current_file(lab, "study")):
        form = SetupForm(owner, topic)
        said = form.page.css_first("main .card").text()
        assert not re.search(r"\w = |\[\[|\[parts|`", said), topic
        assert owner.client.post(form.path, data=form.values).status_code == 303
    assert stored_text(lab) == before


# Each key can be written in several ways, many of which no form would choose.
_TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12)
_AWKWARD = st.sampled_from([" x ", "a\nb", "\nx\n", "a\r\nb", '"""', "<b>&amp;", "1. x", "", "#"])
WORDS = (_TEXT | _AWKWARD).map(value_text)
AMOUNTS = st.sampled_from(["4", "4.0", "4.40", '"4.4"', "4e0", "+4", "0x4", "1_0"])
WHEN = st.sampled_from(
    [
        '{ measure = "q.total", above = 1, below = 3.50 }',
        '{ all = [{ answer = "q.1", at_least = 1, day = 0 }] }',
        '{ answer = "f.a", is = "yes " }',
        '{ any = [{ answer = "f.a", is = [2, 1] }, { all = [{ level = "o", is = "b" }] }] }',
        '{ measure = "f.n", is = [3, 4] }',
        '{ group = ["y", "x"] }',
    ]
)
ODD_STUDY = """title = "T" # kept
description = @words
help = @words
contact = { name = @words }
counterbalance.o = ["b", "a"]
recruitment.platforms = ["sona", "prolific"]
recruitment.capacity = "12"
recruitment.not_after = ["unknown"]
prolific.filters = [{ filter_id = "age", selected_range = { lower = 18 }, weightings = { a = 1 } }]
groups = { x = { when = { answer = "f.a", is = 1 }, meaning = @words }, y = {} }
alerts = [{ name = "a", when = { answer = "q.2", at_least = 1 }, show = @show }]
rules = [
  { name = "r", when = @when, days = [3, 0] },
  { name = "s", measure = "q.total", above = @amount },
]

[[waves]]
day = 0
base_pay = @amount
parts = ["c", ["f"], ["q", "t"], "robot", "own"]
[[waves]]
day = "3"
parts = ["c"]
when = @when

[parts]
c = { type = "consent", text = @words, who_may_take_part = [@words, @words] }
t = { type = "text", title = @words, when = @when, only_when.o = "a" }
robot = { type = "robot", showings = 10, sham_share = "20%", bonus = @amount, practice = "yes" }
[parts.q]
type = "questionnaire"
title = @words
options = [@words, @words]
items = [@words, @words, @words]
subscales.total = [3, 1]
subscales.whole = [1, 2, 3]
item_required = { 2 = "ask-again" }
attention = { text = @words, penalties = [0, 0.50] }
[parts.f]
type = "form"
title = @words
questions = [
  { name = "a", label = @words, type = "choice", options = ["Yes", "No"], minimum = 3 },
  { name = "n", label = @words, type = "number", required = false },
]
[parts.own]
type = "custom"
folder = "experiment"
typical_minutes = @amount
parameters = { a = "1", b = 1, c = @words }
measures.m = { of = "x", where = { a = [true, "true", 1.50], b = @words } }
"""
FILLERS = {
    "words": WORDS,
    "amount": AMOUNTS,
    "when": WHEN,
    "show": st.sampled_from(["false", '""', '"t"', '"Call us.\\n"']),
}


@st.composite
def odd_studies(draw):
    text = re.sub(r"@(\w+)", lambda blank: draw(FILLERS[blank[1]]), ODD_STUDY)
    return text.replace("\n", "\r\n") if draw(st.booleans()) else text


@pytest.mark.long
def test_saving_any_form_unchanged_leaves_the_file_byte_for_byte(lab, owner):
    names = (f"s{number}" for number in range(1000))

    @settings(max_examples=6)
    @given(odd_studies())
    def check(text):
        create_study(lab, name := next(names), text, preset_files("jspsych"))
        for topic in every_form(current_file(lab, name)):
            form = SetupForm(owner, topic, name)
            assert owner.client.post(form.path, data=form.values).status_code == 303, topic
            assert stored_text(lab, name) == text, topic

    check()


@pytest.mark.parametrize("typed", ["$5.00", "5,00", " 5.00 USD"])
def test_money_is_read_as_people_type_it_and_only_its_line_changes(lab, form, typed):
    form("wave?which=0").save({"wave.base_pay": typed})
    assert stored_text(lab) == ROBOT.replace("base_pay = 4.40", "base_pay = 5.00")


def test_all_errors_stand_beside_their_fields_and_what_was_typed_stays(lab, form):
    wave = form("wave?which=3")
    typed = {"wave.base_pay": "£5", "wave.window_hours": "0", "wave.retention_bonus": "1,500"}
    errors = wave.do("add wave.parts").refused(typed)
    assert errors.keys() == {*typed, "wave.parts.n1.part"}
    assert "in USD" in errors["wave.base_pay"]
    assert "could mean 1500 or 1.5" in errors["wave.retention_bonus"]
    assert {name: wave.values[name] for name in typed} == typed
    assert stored_text(lab) == ROBOT
    assert (
        "would pay one person $500.00"
        in form("wave?which=3").refused({"wave.base_pay": "500"})["wave.base_pay"]
    )
    assert (
        "multiple of 4"
        in form("part?which=robot").refused({"part.robots_per_block": "10"})[
            "part.robots_per_block"
        ]
    )


def test_pasted_items_keep_their_comments_and_must_fit_the_scores(lab, form):
    items = [f"{number}. Item {letter}" for number, letter in enumerate("abcdefghijkl", 1)]
    bisbas = form("part?which=bisbas")
    assert (
        "for 12 items, and these are 11"
        in bisbas.refused({"part.items": "\n".join(items[1:])})["part.items"]
    )
    bisbas.save({"part.items": "\r\n\r\n".join(items)})
    assert '  "Item e", # 5: reward\n' in stored_text(lab)


def test_a_score_of_all_items_takes_in_a_new_one_and_other_numbers_get_a_question(lab, form):
    typed = {"its.name": "q", "part.title": "Q", "part.options": "No\nYes", "part.items": "A\nB"}
    form("part?type=questionnaire&day=0").save(typed | {"part.reversed": "2"})
    form("part?which=q").save({"part.items": "A\nB\nC"})
    assert tables(lab)["parts"]["q"]["subscales"] == {"total": [1, 2, 3]}
    asked = form("part?which=q").fill({"part.items": "B\nC"}).press()
    assert "q would get another number" in asked.text
    asked.save()
    assert tables(lab)["parts"]["q"]["subscales"] == {"total": [1, 2]}


def test_every_editor_asks_before_an_alert_comes_to_test_another_item(lab, owner):
    text = filled_in(ROBOT) + '[[alerts]]\nname = "harm"\nwhen = { answer = "gad7.3", above = 0 }'
    create_study(lab, "study", text)
    items = current_file(lab, "study").parts["gad7"].items
    said = f"The alert harm is raised when the answer to gad7.3 (“{items[4]}”)"
    before, backwards = stored_text(lab), "\n".join(reversed(items))
    swapped = re.sub(r"gad7 item ([35])", lambda n: f"gad7 item {8 - int(n[1])}", before)
    wording = Page(owner, f"{STUDY}/wording")
    for asked in (
        wording.press("Save", agree=False, **{"parts.gad7.items": backwards}),
        Page(owner, f"{STUDY}/file").press("Save", agree=False, text=swapped),
        SetupForm(owner, "part?which=gad7").fill({"part.items": backwards}).press(),
    ):
        assert said in asked.text
        assert stored_text(lab) == before
    wording.press("Yes")
    assert current_file(lab, "study").parts["gad7"].items == items[::-1]


def test_the_editor_asks_before_it_raises_pay_and_no_keeps_what_was_typed(lab, owner):
    live_study(lab, short_robot((0, 3)))
    before = stored_text(lab)
    raised = re.sub(r"base_pay = [\d.]+", "base_pay = 9.25", before, count=1)
    editor = Page(owner, f"{STUDY}/file").press("Save", agree=False, text=raised)
    assert re.search(r"Day 0's base pay would go from \$[\d.]+ to \$9.25", editor.question)
    assert "base_pay = 9.25" in editor.press("No, go back").text
    assert stored_text(lab) == before
    editor.press("Save", text=raised)
    assert stored_text(lab) == raised


def test_a_robot_part_that_is_added_wears_abstract_symbols(lab, form):
    form("part?type=robot").save({"its.name": "second"})
    assert current_file(lab, "study").parts["second"].symbols == "abstract"


def test_a_new_wave_is_for_the_same_people_as_the_last(lab, owner):
    when = 'when = { measure = "gad7.total", above = 9 }'
    create_study(lab, "study", ROBOT.replace("day = 28\n", f"day = 28\n{when}\n"))
    SetupForm(owner, "wave").save()
    assert tables(lab)["waves"][4]["when"] == {"measure": "gad7.total", "above": 9}


def test_a_wrapped_line_is_not_taken_for_an_item_and_options_are_said_back(lab, form):
    typed = {"its.name": "q", "part.title": "Q", "part.options": "Yes\nNo", "part.items": "A\nB\nC"}
    assert "“Yes” scores 0, and “No” scores 1" in form("part?type=questionnaire").save(typed).text
    wrapped = {"part.items": "1. Calm\n2. Sure of\nmyself\n3. Rested"}
    assert "“myself” has no number" in form("part?which=q").refused(wrapped)["part.items"]
    form("part?which=q").save({"part.items": "Calm\n2. Sure\n3. Rested"})
    assert tables(lab)["parts"]["q"]["items"] == ["Calm", "Sure", "Rested"]


def test_a_new_wave_takes_its_place_and_rules_follow_a_day_that_changes(lab, owner, form):
    form("wave").save({"wave.day": "7"})
    form("rules").save({"study.rules.0.days": ["0", "3"]})
    assert "day 14 already" in form("wave?which=3").refused({"wave.day": "14"})["wave.day"]
    form("wave?which=3").save({"wave.day": "20"})
    assert [wave["day"] for wave in tables(lab)["waves"]] == [0, 7, 14, 20, 28]
    assert tables(lab)["rules"][0]["days"] == [0, 20]
    owner.post(f"{STUDY}/arrange", do="swap", version=4, day=20, other=28)
    assert tables(lab)["rules"][0]["days"] == [0, 28]


def test_conditions_are_built_from_controls(lab, form):
    groups = form("groups").do("add study.groups").do("add study.groups.n1.when.tests")
    when = "study.groups.n1.when.tests"
    groups.fill({"study.groups.n1._": "high", f"{when}.n1.what": "measure gad7.total"})
    groups.do(f"join {when}").fill({f"{when}.n1.value": "10"})
    inner = f"{when}.j2.tests"
    groups.fill({f"{inner}.0.what": "answer dass.2", f"{inner}.1.what": "measure mood.value"})
    groups.do("draw").fill({f"{inner}.0.how": "among", f"{inner}.1.how": "at_least at_most"})
    groups.do("draw").fill({f"{inner}.1.value": "0", f"{inner}.1.to": "0,25"})
    assert groups.refused() == {f"{inner}.0": "Tick at least one."}
    groups.save({f"{inner}.0.among": ["2", "3"]})
    assert stored_text(lab).endswith(
        '\n[groups.high]\nwhen = { all = [{ measure = "gad7.total", at_least = 10 }, { any = ['
        '{ answer = "dass.2", is = [2, 3] }, '
        '{ measure = "mood.value", at_least = 0, at_most = 0.25 }] }] }\n'
    )


def test_conditions_follow_a_group_that_is_renamed(lab, owner):
    text = preset_text("robot-case-control").replace('"mood"\n', '"mood"\nwhen.group = "anxious"\n')
    create_study(lab, "study", text)
    SetupForm(owner, "groups").save({"study.groups.0._": "High worry"})
    renamed = text.replace(".anxious]", ".high-worry]").replace('"anxious"', '"high-worry"')
    assert stored_text(lab) == renamed != text


def test_a_rule_keeps_its_short_form_until_it_needs_the_long(lab, form):
    test = "study.rules.5.when.tests.0"
    assert re.search(
        "Check that “Was right on too few", form("rules").save({f"{test}.value": "60%"}).text
    )
    assert stored_text(lab) == ROBOT.replace("below = 0.55", "below = 0.6", 1)
    assert "share from 0 to 1" in form("rules").refused({f"{test}.value": "60"})[test]
    form("rules").fill({f"{test}.how": "at_least at_most"}).do("draw").save({f"{test}.to": "0.7"})
    rule = tables(lab)["rules"][5]
    assert (list(rule["when"]), "below" in rule) == (["measure", "at_least", "at_most"], False)


def test_two_tabs_keep_each_others_work_and_a_clash_is_shown(lab, form):
    first, second, third = (form("wave?which=14") for _ in range(3))
    form("wave").save({"wave.day": "1"})
    first.save({"wave.base_pay": "6"})
    second.save({"wave.window_hours": "72"})
    assert "changed to “6”" in third.refused({"wave.base_pay": "7"})["wave.base_pay"]
    assert "Replace those changes with mine" in third.text
    third.save(replacing="4")
    waves = [(w["day"], w["base_pay"], w["window_hours"]) for w in tables(lab)["waves"][1:]]
    assert waves == [(1, 4, 48), (3, 4, 48), (14, 7, 72), (28, 4, 48)]


def test_a_double_click_adds_one_wave(lab, owner, form):
    wave = form("wave")
    replies = [owner.client.post(wave.path, data=wave.values) for _ in range(2)]
    assert [reply.status_code for reply in replies] == [303, 303]
    assert [each["day"] for each in tables(lab)["waves"]] == [0, 3, 14, 28, 35]


def test_rows_that_were_added_outlast_a_lapsed_sign_in(lab, owner, form):
    groups = form("groups").do("add study.groups").fill({"study.groups.n1._": "everyone"})
    owner.post("/admin/sign-out")
    groups.press().values.update({"email": owner.email, "password": PASSWORD})
    for name in ("email", "password"):
        groups.values.setlist(name, groups.values.getlist(name)[-1:])
    groups.show(owner.client.post("/admin/sign-in", data=groups.values)).save()
    assert list(tables(lab)["groups"]) == ["everyone"]


def test_taking_out_a_part_asks_before_its_rules_go_too(lab, owner):
    create_study(lab, "study", ROBOT)
    page = Page(owner, f"{STUDY}/setup/part?which=robot").press("Delete this part")
    assert "rest on what you are removing: go-on-win" in page.text
    assert stored_text(lab) == ROBOT
    page.press("Yes")
    assert [rule["name"] for rule in tables(lab)["rules"]] == [
        "attention",
        "straightlining",
        "zigzag",
    ]
    assert "robot" not in current_file(lab, "study").parts
    assert "paper's numbers" not in stored_text(lab)


def test_the_pictures_buttons_move_parts_and_waves(lab, owner, form):
    def press(do, version=1, **what):
        return owner.submit(f"{STUDY}/arrange", do=do, version=version, **what)

    press("up", day=3, part="gad7")
    press("up", day=3, part="gad7")
    press("out", day=3, part="comments")
    press("give", day=3, part="bisbas")
    day_3 = ["consent", "gad7", "mood", "dass", "robot", "ratings", "bisbas"]
    assert tables(lab)["waves"][1]["parts"] == day_3
    assert "changed since you opened" in press("swap", day=3, other=14)
    press("swap", 5, day=3, other=14)
    press("remove", 6, day=3)
    assert [(w["day"], w["parts"] == day_3) for w in tables(lab)["waves"]] == [
        (0, False),
        (14, True),
        (28, False),
    ]


def test_an_uploaded_experiment_becomes_a_part_and_its_files_go_with_it(lab, owner, form):
    def paths():
        with open_view(lab, "study") as view:
            return study_paths(view.tx, view.study)

    file = (io.BytesIO(zipped(TASK)), "stroop.zip")
    owner.post(f"{STUDY}/parts/experiment", day=3, part="Stroop", minutes="2,5", file=file)
    part = current_file(lab, "study").parts["stroop"]
    assert (part.page, part.typical_minutes) == ("experiment.html", 2.5)
    assert "stroop/task.js" in paths()
    owner.post(f"{STUDY}/arrange", do="delete", part="stroop", version=2)
    assert (paths(), stored_text(lab)) == ([], ROBOT)


def test_a_questionnaire_is_taken_only_from_a_study_that_one_was_given(app, lab):
    for name in ("granted", "hidden"):
        create_study(lab, name, filled_in(ROBOT))
    create_study(lab, "study", ROBOT)
    owner = Researcher(app, "owner", ["study", "granted"])
    gad7 = SetupForm(owner, "part?which=gad7")
    assert "hidden" not in gad7.text + owner.read(f"{STUDY}/parts")
    gad7.fill({"offered": "granted.gad7"}).do("borrow").save()
    assert current_file(lab, "study").parts["gad7"] == current_file(lab, "granted").parts["gad7"]
    assert '"gad7 item 3", # 3' in stored_text(lab)
    new = "part?type=questionnaire&day=3&source="
    assert owner.get(f"{STUDY}/setup/{new}hidden.dass").status_code == 404
    SetupForm(owner, f"{new}granted.dass").save()
    assert current_file(lab, "study").parts["dass-2"] == current_file(lab, "granted").parts["dass"]


def test_after_launch_a_form_saves_amends_or_says_that_it_cannot(lab, owner):
    live_study(lab, short_robot((0, 3)))
    before = stored_text(lab)
    raised = SetupForm(owner, "wave?which=3").fill({"wave.base_pay": "9"}).press()
    assert re.search(r"Day 3's base pay would go from \$[\d.]+ to \$9.00", raised.text)
    assert stored_text(lab) == before
    raised.save()
    assert current_file(lab, "study").waves[1].base_pay == 9
    robot = SetupForm(owner, "part?which=robot")
    assert "Even an amendment" in robot.refused({"part.blocks": "2"})["part.blocks"]
    launched = stored_text(lab)
    for topic, typed in (("wave?which=3", {"wave.window_hours": "96"}), ("wave", {})):
        wave = SetupForm(owner, topic)
        wave.refused(typed)
        assert "This takes an amendment" in wave.text
        wave.refused({"reason": ""})
        assert "Nothing was saved" in wave.text
        assert wave.save({"reason": "More time"}).location.endswith("/amendment")
    assert "Day 10 proposed" in owner.read(f"{STUDY}/setup")
    assert "Add a part to day 10" in owner.read(f"{STUDY}/parts?day=10&proposed=1")
    assert SetupForm(owner, "part?type=mood&day=10&proposed=1").save().location == wave.location
    assert stored_text(lab) == launched
    Page(owner, wave.location).press("Make")
    waves = current_file(lab, "study").waves
    assert [(each.day, each.window_hours) for each in waves[1:]] == [(3, 96), (10, 48)]
    assert waves[2].parts == ["consent", "robot", "mood"]


def test_an_installed_task_gets_a_form_and_a_preview(lab, owner, reinstall, monkeypatch):
    monkeypatch.syspath_prepend(TEMPLATES.parent / "examples" / "parity")
    reinstall(("parity", "cuewave_parity:TASK"))
    create_study(lab, "study", ROBOT)
    assert "Judging digits as odd or even" in owner.read(f"{STUDY}/parts")
    parity = SetupForm(owner, "part?type=parity&day=3")
    assert "How many digits to show" in parity.text
    preview = parity.fill({"part.trials": "3"}).do("draw").page.css_first("iframe")
    assert preview.attributes["srcdoc"].count('"digit"') == 3
    assert "parity.js" in preview.attributes["srcdoc"]
    assert "500" in parity.refused({"part.trials": "1,000"})["part.trials"]
    parity.save({"part.trials": "40"})
    assert '\n[parts.parity]\ntype = "parity"\ntrials = 40\n' in stored_text(lab)
    assert tables(lab)["waves"][1]["parts"][-1] == "parity"


def test_the_wording_page_names_a_fault_without_the_files_terms(lab, owner):
    create_study(lab, "study", ROBOT)
    page = Page(owner, f"{STUDY}/wording").press("Save", **{"contact.email": "nobody"})
    said = re.search(r"Nothing was saved\.(.{150})", page.text)[1]
    assert "Contact" in said
    assert not re.search(r"line \d|contact\.email", said)


def test_a_long_studys_rule_lists_its_own_part_until_another_is_asked_for(
    lab, owner, form, monkeypatch
):
    monkeypatch.setattr("cuewave.study.forms.conditions._MOST_IN_EVERY_LIST", 10)
    rules, what = form("rules"), "study.rules.5.when.tests.0.what"

    def offered():
        options = rules.page.css(f'select[name="{what}"] option')
        return {each.attributes["value"] for each in options}

    assert "measure robot.pace" in offered()
    assert "measure gad7.total" not in offered()
    assert_saves_nothing(lab, owner, "study", "rules")
    assert "Choose what to test" in str(rules.refused({what: ""}))
    assert "measure gad7.total" in offered()
    rules.fill({what: "measure gad7.total"}).do("draw").save()
    assert tables(lab)["rules"][5]["measure"] == "gad7.total"
