"""A researcher builds, pilots and launches a study by Setup's picture and forms alone."""

import re

import pytest
from playwright.sync_api import expect

from cuewave.conduct.studies.lifecycle import create_study, current_file
from cuewave.parts.registry import part_types
from cuewave.study.starters import preset_text
from tests.browser.accessibility import AXE, assert_accessible
from tests.browser.own_experiment import experiment
from tests.browser.participant import Participant, fill_questionnaire
from tests.browser.robot_player import control_frames, play_robot_well
from tests.browser.test_dashboard_journey import follow, press, sign_in
from tests.study.test_folder import zipped
from tests.support.amendments import propose
from tests.support.experiments import launch_unpiloted, own_study

TOML = re.compile(r"\w = |\[\[|\[parts|\.toml|TOML")
SCRIPT = """initJsPsych().run([{ type: jsPsychHtmlKeyboardResponse, stimulus: "+",
  choices: "NO_KEYS", trial_duration: 1 }]);"""

_WATCH_THE_FOCUS = """() => {
  const controls = "a[href], button, input, select, textarea, summary";
  const usable = (each) => each.checkVisibility() && !each.disabled && each.tabIndex >= 0;
  const all = document.querySelectorAll(`main :is(${controls})`);
  window.unreached = new Set([...all].filter(usable));
  addEventListener("focusin", ({ target }) => unreached.delete(target));
  document.querySelector(".skip").focus();
  return unreached.size;
}"""


def assert_tab_reaches_everything(page):
    for _ in range(page.evaluate(_WATCH_THE_FOCUS) + 5):
        page.keyboard.press("Tab")
    for _ in range(20):  # For stops that are no controls of the page, such as the preview's.
        if not (left := page.evaluate("[...unreached].map((each) => each.outerHTML)")):
            return
        page.keyboard.press("Tab")
    assert not left, page.url


def check(page, *, shows_the_file=False):
    """With all that is folded away unfolded, and then as it was."""
    expect(page.locator("[aria-busy]")).to_have_count(0)
    for preview in page.locator("#preview iframe").all():
        expect(preview.content_frame.locator("#stage > *").first).to_be_attached()
    folded = page.evaluate_handle("[...document.querySelectorAll('details:not([open])')]")
    folded.evaluate("all => all.forEach((each) => { each.open = true })")
    assert shows_the_file or not TOML.findall(page.locator("main").inner_text()), page.url
    assert_accessible(page)
    assert_tab_reaches_everything(page)
    size = page.viewport_size
    page.set_viewport_size({"width": 360, "height": 720})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360, page.url
    page.set_viewport_size(size)
    folded.evaluate("all => all.forEach((each) => { each.open = false })")


def fill(within, **typed):
    for label, text in typed.items():
        within.get_by_label(re.compile(f"^{label.replace('_', ' ')}")).first.fill(text)


def save(page, *, checked=True):
    if checked:
        check(page)
    press(page, "Save")
    expect(page.get_by_role("status").last).to_contain_text("Saved")


def add_part(page, day, kind=None):
    page.get_by_role("link", name=f"Add a part to day {day}").click()
    if kind:
        follow(page, kind)


def choose(within, label, option):
    within.get_by_label(label).select_option(option)
    expect(within.page.locator("[aria-busy]")).to_have_count(0)


def add_group(page, number, name, comparison, score):
    press(page, "Add a group")
    group = page.get_by_role("group", name=f"Group {number}", exact=True)
    fill(group, Name=name, People_to_keep="20")
    group.get_by_role("button", name="Add a condition").click()
    choose(group, "What to test", "measure worry.total")
    choose(group, "Comparison", comparison)
    fill(group, Value=score)


def build(page):
    follow(page, "Title, language and contact")
    fill(page, Title="Worry and learning", Name="The test lab", **{"E-mail": "lab@example.org"})
    expect(page.frame_locator("iframe").get_by_role("heading")).to_have_text("Worry and learning")
    save(page)
    page.get_by_role("link", name="Mend consent").click()
    fill(page, Text="This is a test of the software.")
    save(page)

    add_part(page, 0)
    check(page)
    follow(page, "Questionnaire")
    fill(page, Short_name="worry", Title="Lately", Options="Never\nSometimes\nOften")
    fill(page, Items="1. I fret.\n2. I brood.\n3. I lie awake.")
    expect(page.frame_locator("iframe").get_by_text("I brood.")).to_be_visible()
    expect(page.get_by_label("Items", exact=True)).to_be_focused()
    save(page)

    add_part(page, 0, "Robot task")
    page.get_by_text("More settings").click()
    fill(page, Blocks="1", Rounds="2", Quiz_attempts="0", Bonus="£1")
    page.get_by_label("Practice", exact=True).uncheck()
    press(page, "Save")
    expect(page.get_by_label("Bonus")).to_have_accessible_description(re.compile("is in USD"))
    fill(page, Bonus="$1.00")
    save(page)

    add_part(page, 0)
    file = {"name": "mine.zip", "mimeType": "application/zip", "buffer": zipped(experiment(SCRIPT))}
    page.get_by_label("Zip file").set_input_files(file)
    fill(page, Minutes="1")
    press(page, "Upload and add it")

    follow(page, "Groups")
    add_group(page, 1, "worried", "at_least", "4")
    add_group(page, 2, "calm", "at_most", "1")
    save(page)

    follow(page, "Day 0")
    fill(page, Base_pay="5,00")
    save(page, checked=False)
    follow(page, "Add a wave")
    page.get_by_role("button", name="Remove part 4").click()
    expect(page.get_by_label("Part", exact=True)).to_have_count(3)
    save(page)
    follow(page, "Add a wave")
    fill(page, Day="28", Retention_bonus="$1")
    press(page, "Add a condition")
    choose(page.locator("#fields"), "What to test", "group")
    page.get_by_label("worried").check()
    save(page, checked=False)
    page.get_by_role("button", name="Take robot out of day 28").click()


@pytest.mark.long
def test_a_study_is_built_piloted_and_launched_without_toml(lab, clock, server, page, new_context):
    problems = []
    page.context.add_init_script(path=AXE)
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda said: "Policy" in said.text and problems.append(said.text))
    sign_in(page, f"{server}/admin", lab)
    page.get_by_label("Name, for its links").fill("study")
    page.get_by_role("radio", name="blank").check()
    press(page, "Create the study")
    build(page)
    expect(page.get_by_role("button", name="Launch")).to_be_disabled()
    expect(page.locator(".fork")).to_contain_text("worry.total is 4 or more")
    check(page)

    def play_robot(participant, trial):
        clock.advance(seconds=5)
        return play_robot_well(participant, trial)

    handlers = {
        "questionnaire": lambda pilot, trial: fill_questionnaire(pilot, trial, [2, 2, 2]),
        "robot": play_robot,
        "custom": lambda pilot, trial: {},
    }
    control_frames(context := new_context())
    pilot = Participant(context.new_page(), handlers)
    pilot.begin(page.get_by_role("link", name="Pilot day 0").get_attribute("href"))
    assert pilot.finish() == "finished"
    page.reload()
    press(page, "Launch")
    press(page, "Yes")
    expect(page.get_by_role("status")).to_contain_text("The study is live")

    file = current_file(lab, "study")
    assert [(w.day, w.base_pay, w.retention_bonus, w.parts) for w in file.waves] == [
        (0, 5, 0, ["consent", "worry", "robot", "task"]),
        (7, 5, 0, ["consent", "worry", "robot"]),
        (28, 5, 1, ["consent", "worry"]),
    ]
    assert file.waves[2].when.group == ["worried"]
    assert {name: each.when.bounds for name, each in file.groups.items()} == {
        "worried": {"at_least": 4},
        "calm": {"at_most": 1},
    }
    worry = file.parts["worry"]
    assert (worry.items[0], worry.subscales) == ("I fret.", {"total": [1, 2, 3]})
    assert problems == []


def tab_to(page, name, keys="Enter"):
    """By the Tab key alone."""
    target = page.get_by_label(name, exact=True).or_(page.get_by_text(name, exact=True))
    target = target.and_(page.locator("a, button, input, select, textarea, summary")).first
    target.wait_for()
    page.wait_for_load_state()
    stops = page.evaluate_handle("new Set()")
    while not target.evaluate("each => each === document.activeElement"):
        page.keyboard.press("Tab")
        is_new = stops.evaluate("seen => seen.size < seen.add(document.activeElement).size")
        assert is_new, f"Tab does not reach {name}"
    if keys:
        page.keyboard.press(keys)


@pytest.mark.long
def test_the_picture_and_the_forms_work_by_keyboard(lab, server, page):
    waves = 'parts = ["consent", "about", "mood"]'
    about = '{ name = "age", label = "Age?", type = "number" }'
    text = preset_text("blank").replace('parts = ["consent"]', waves)
    text += '[parts.mood]\ntype = "mood"\n[parts.about]\ntype = "form"\ntitle = "You"\n'
    text += f"questions = [{about}]\n"
    create_study(lab, "study", text)
    page.context.add_init_script(path=AXE)
    sign_in(page, f"{server}/admin/studies/study/setup", lab)

    tab_to(page, "Move about down on day 0")
    expect(page.locator(".part > a")).to_have_text(["consent", "mood", "about"])
    expect(page.locator(".part > a").last).to_be_focused()
    page.keyboard.press("Enter")
    tab_to(page, "Add a question")
    expect(page.get_by_label("Question", exact=True).last).to_be_focused()
    page.keyboard.type("Do you smoke?")
    for typed in ("smokes", "O"):
        page.keyboard.press("Tab")
        page.keyboard.type(typed)
    expect(page.get_by_label("Options", exact=True).last).to_be_visible()
    expect(page.get_by_label("Kind").last).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.type("Yes\nNo")
    tab_to(page, "Move question 2 up")
    expect(page.locator(".entry summary").first).to_contain_text("smokes")
    check(page)
    page.get_by_role("button", name="Save").press("Enter")
    expect(page.get_by_role("status").last).to_contain_text("Saved")

    tab_to(page, "Alerts")
    tab_to(page, "Add an alert")
    expect(page.get_by_label("Name")).to_be_focused()
    page.keyboard.type("smoker\n")
    expect(page.get_by_role("alert")).to_be_focused()
    tab_to(page, "What to test", "a")
    expect(page.get_by_label("1: Yes")).to_be_visible()
    tab_to(page, "1: Yes", "Space")
    check(page)
    page.get_by_label("Name").press("Enter")
    expect(page.get_by_role("status").last).to_contain_text("Saved")
    file = current_file(lab, "study")
    assert [each.name for each in file.parts["about"].questions] == ["smokes", "age"]
    assert (file.alerts[0].when.answer, file.alerts[0].when.is_) == ("about.smokes", [1])

    for topic in (
        "Platforms and places",
        "Rules",
        "Counterbalancing",
        "Pay and currency",
        "Prolific",
    ):
        page.locator(".tiles").get_by_role("link", name=topic, exact=True).press("Enter")
        if (adds := page.locator(".adds:visible")).count():
            adds.first.press("Enter")
        check(page)
        page.get_by_role("link", name="Cancel").press("Enter")


@pytest.mark.long
def test_every_other_page_of_setup_passes_axe_and_works_by_keyboard(lab, server, page):
    own_study(lab, launch=False)
    page.context.add_init_script(path=AXE)
    sign_in(page, f"{server}/admin", lab)
    expect(page.get_by_role("heading", name="Studies")).to_be_visible()

    def visit(*paths, **options):
        for path in paths:
            assert page.goto(f"{server}/admin/studies/study/{path}").ok, path
            check(page, **options)

    seen_above = {"consent", "questionnaire", "robot", "form", "custom"}
    visit(*(f"setup/part?day=0&type={kind}" for kind in sorted({*part_types()} - seen_above)))
    visit("setup/part?which=task", "wording", "page?part=task", "versions")
    visit("file", shows_the_file=True)
    launch_unpiloted(lab)
    propose(lab, ("below = 0.6", "below = 0.5"))
    visit("setup", "setup/wave?which=0")
    visit("amend", "amendment", shows_the_file=True)


@pytest.mark.long
def test_back_after_a_save_that_failed_or_added_something(lab, server, page):
    create_study(lab, "study", preset_text("blank"))
    sign_in(page, f"{server}/admin/studies/study/setup", lab)
    follow(page, "Add a wave")
    fill(page, Base_pay="7.25")
    page.route("**/setup/wave", lambda route: route.abort(), times=1)
    with page.expect_event("framenavigated", lambda frame: "error" in frame.url):
        page.get_by_role("button", name="Save").click()
    page.go_back()
    expect(page.get_by_label("Base pay")).to_have_value("7.25")
    expect(page.locator("#added-already")).to_be_hidden()
    save(page, checked=False)
    page.go_back()
    expect(page.locator("#added-already")).to_be_visible()
    assert [wave.base_pay for wave in current_file(lab, "study").waves[1:]] == [7.25]


@pytest.mark.long
def test_back_double_clicks_and_a_cut_network_lose_and_double_nothing(lab, server, page):
    create_study(lab, "study", preset_text("blank"))
    sign_in(page, f"{server}/admin/studies/study/setup", lab)
    follow(page, "Groups")
    page.get_by_role("button", name="Add a group").dblclick()
    fill(page, Name="everyone")
    page.route("**/setup/groups", lambda route: route.abort(), times=1)
    press(page, "Add a group")
    expect(page.get_by_role("alert")).to_contain_text("What you typed is still here")

    follow(page, "Studies")
    page.go_back()
    expect(page.get_by_label("Name")).to_have_value("everyone")
    fill(page, People_to_keep="many")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("is not a number")
    fill(page, People_to_keep="30")
    save(page, checked=False)

    # What was saved is now the form's starting point, so it can be undone there.
    page.go_back()
    expect(page.get_by_label("People to keep")).to_have_value("30")
    fill(page, People_to_keep="")
    save(page, checked=False)
    groups = current_file(lab, "study").groups
    assert {name: each.capacity for name, each in groups.items()} == {"everyone": None}
