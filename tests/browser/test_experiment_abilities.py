"""The browser's ordinary abilities, at the experiments' own address and on a server with one."""

import json
import shutil
from io import BytesIO

import pytest
from PIL import Image

from tests.browser.either_browser import in_webkit_too
from tests.browser.own_experiment import AS_IN_NIVTURK, Player, experiment
from tests.browser.participant import Participant
from tests.browser.unedited import names_saved, page_with, play_in_turn
from tests.support.experiments import own_study
from tests.support.servers import serve_in_thread, wait_until
from tests.support.studies import exported, prolific_link

WAITS = """const jsPsych = initJsPsych();
  cuewave.run(jsPsych, [{ type: jsPsychHtmlKeyboardResponse, stimulus: `<p>Ready</p>MORE` }]);"""

READS_BACK = """const RED = "../static/red.png";
  function pixel(image) {
    const pen = document.createElement("canvas").getContext("2d");
    pen.drawImage(image, 0, 0);
    return [...pen.getImageData(0, 0, 1, 1).data];
  }
  const loaded = (image) => new Promise((done) => { image.onload = () => done(pixel(image)); });
  const errors = [];
  async function tryAll() {
    const holder = document.body.appendChild(document.createElement("div"));
    holder.innerHTML = `<img src="${RED}">`;
    const made = Object.assign(new Image(), { src: RED });
    const pixels = await Promise.all([made, holder.firstChild].map(loaded));
    const script = Object.assign(document.createElement("script"), { src: "../static/late.js" });
    const error = await new Promise((done) => {
      onerror = (message, file, line) => done([message, file.split("/").pop(), line]);
      document.head.append(script);
    });
    localStorage.level = 3;
    document.cookie = "seen=yes";
    return { pixels, error, kept: [{ ...localStorage }, document.cookie], origin };
  }
  const jsPsych = initJsPsych();
  cuewave.run(jsPsych, [{ type: jsPsychHtmlKeyboardResponse, stimulus: "",
    on_load: () => tryAll().catch(String).then((found) => jsPsych.finishTrial({ found })) }]);"""

STORES = """async (value) => {
  const done = (request) => new Promise((ok) => { request.onsuccess = () => ok(request.result); });
  const found = [localStorage.getItem("level"), document.cookie];
  localStorage.setItem("level", value);
  document.cookie = `level=${value}; max-age=9999999`;
  if (!window.indexedDB) return found;
  found.push((await indexedDB.databases()).map((each) => each.name), await caches.keys());
  (await done(indexedDB.open(value))).close();
  await caches.open(value);
  return found;
}"""


PIXEL = "sheet.getContext('2d').getImageData(9, 9, 1, 1).data"


def red(format):
    Image.new("RGB", (60, 80), "red").save(output := BytesIO(), format)
    return output.getvalue()


def waiting(more=""):
    return experiment(WAITS.replace("MORE", more))


def inside(person):
    person.task.get_by_text("Ready").wait_for()
    return person.page.query_selector(".custom iframe").content_frame()


def with_one_address(server):
    return server.replace("127.0.0.1", "lab.localhost")


@pytest.fixture(params=["own address", "one address"])
def root(request, server):
    return server if request.param == "own address" else with_one_address(server)


@in_webkit_too
@pytest.mark.long
def test_canvases_errors_and_storage_work(tab, lab, root):
    files = {"static/red.png": red("PNG"), "static/late.js": b"\n\nnotThere();"}
    own_study(lab, AS_IN_NIVTURK, experiment(READS_BACK) | files)
    tab.goto(root + prolific_link())
    for button in ("#begin", ".consent .primary"):
        wait_until(lambda b=button: tab.evaluate(f"!!document.querySelector('{b}:enabled')"))
        tab.click(button)
    wait_until(lambda: tab.evaluate("!!document.querySelector('.ending, .problem')"))
    found = json.loads(exported(lab, "custom-trials").found[0])
    assert found["pixels"] == [[255, 0, 0, 255]] * 2
    assert "notThere" in found["error"][0] and found["error"][1:] == ["late.js", 3]
    assert found["kept"] == [{"level": "3"}, "seen=yes"]
    assert (found["origin"] == "null") == ("lab.localhost" in root)


def test_a_pdf_shows_and_a_link_opens_a_tab_that_is_told_nothing(lab, root, page):
    asked = []

    def help_line(environ, start_response):
        asked.append(environ.get("HTTP_REFERER") if environ["PATH_INFO"] == "/help" else None)
        start_response("200 OK", [("Content-Type", "text/html")])
        return [b"<h1>Help</h1>"]

    with serve_in_thread(help_line) as elsewhere:
        tags = (
            '<iframe class="pdf" src="../static/a.pdf#toolbar=0"></iframe>'
            '<embed class="pdf" src="../static/a.pdf" type="application/pdf">'
            f'<a href="{elsewhere}/help" target="_blank">Get help</a>'
        )
        own_study(lab, AS_IN_NIVTURK, waiting(tags) | {"static/a.pdf": red("PDF")})
        person = Player(page, root)
        is_red = f"(sheet) => /^25.,0,0,255/.test({PIXEL})"
        for place in (0, 1):
            sheet = person.task.locator("iframe.pdf").nth(place).content_frame.locator("canvas")
            wait_until(lambda sheet=sheet: sheet.evaluate(is_red))
        with page.context.expect_page() as opened:
            person.task.get_by_text("Get help").click()
        opened.value.get_by_text("Help").wait_for()
        assert opened.value.evaluate("[origin, document.referrer]") == [elsewhere, ""]
    assert set(asked) == {None}


@pytest.mark.long
def test_storage_lasts_between_waves_for_one_person_in_one_study(lab, clock, root, page):
    for name in ("study", "other"):
        own_study(lab, "rules = []\n" + AS_IN_NIVTURK, waiting(), name=name)

    def visit(value, *link):
        person = Player(tab := page.context.new_page(), root, *link)
        found = inside(person).evaluate(STORES, value)
        person.press("a")
        assert person.outcome() == "finished"
        tab.close()
        return found

    nothing = [None, "", [], []][: len(first := visit("ada", "P1"))]
    assert first == visit("ben", "P2") == nothing
    Participant(page).begin(root + prolific_link("P1", study="other")).play_trials(1)
    page.frame_locator(".custom iframe").get_by_text("Ready").wait_for()
    assert page.frames[1].evaluate(STORES, "other") == nothing
    clock.advance(days=3)
    assert visit("again", "P1", 3) == ["ada", "level=ada", ["ada"], ["ada"]][: len(first)]
    assert len(first) == (2 if "lab.localhost" in root else 4)


def test_what_a_page_stores_as_it_redirects_reaches_the_next(lab, root, page):
    draws = b"""<script>localStorage.group = "b"; sessionStorage.order = 2; document.cookie = "c=3";
      location.replace("task.html")</script>"""
    task = page_with("start([quick(localStorage.group + sessionStorage.order + document.cookie)])")
    play_in_turn(lab, root, page, {"draws": draws}, {"task.html": task})
    page.locator(".ending").wait_for()
    assert names_saved(lab) == {"draws": "b2c=3"}


def test_storage_follows_to_a_second_page_and_cannot_crowd_out_responses(lab, server, page):
    files = waiting()
    own_study(
        lab, AS_IN_NIVTURK, files | {"templates/two.html": files["templates/experiment.html"]}
    )
    frame = inside(Player(page, with_one_address(server)))
    fill = """() => {
      name = "a variable of the script's";
      sessionStorage.step = 1;
      localStorage.large = "x".repeat(5e6);
      try { localStorage.more = "x".repeat(5e5); } catch (error) { return error.name; }
    }"""
    assert frame.evaluate(fill) == "QuotaExceededError"
    with frame.expect_navigation():
        frame.evaluate("location.href = 'two.html'")
    found = "[sessionStorage.step, localStorage.large.length, localStorage.length, cuewave.part]"
    assert frame.evaluate(found) == ["1", 5_000_000, 1, "task"]
    assert page.evaluate("JSON.stringify(localStorage).length") < 100_000


@pytest.mark.long
def test_a_later_wave_finds_the_files_in_the_cache(lab, clock, server, page):
    files = waiting('<img src="../static/red.png">') | {"static/red.png": red("PNG")}
    own_study(lab, "rules = []\n" + AS_IN_NIVTURK, files)
    fetched = "performance.getEntriesByType('resource').find((each) => /red.png/.test(each.name))"
    sizes = []
    for day in (0, 3):
        person = Player(tab := page.context.new_page(), server, day=day)
        inside(person).wait_for_function(fetched)
        sizes.append(inside(person).evaluate(f"{fetched}.transferSize"))
        person.press("a")
        assert person.outcome() == "finished"
        tab.close()
        clock.advance(days=3)
    assert sizes[0] > 0 == sizes[1]


@pytest.mark.parametrize("block", ["a filter's page", "no answer"])
def test_someone_whose_network_blocks_the_own_address_finishes_all_the_same(
    lab, server, page, block
):
    own_study(lab, AS_IN_NIVTURK, waiting())
    answers = {
        "a filter's page": lambda route: route.fulfill(body="Blocked"),
        "no answer": lambda route: None,
    }
    page.route(lambda url: ".experiments.localhost" in url, answers[block])
    page.add_init_script("""const wait = setTimeout;
      if (top === self) setTimeout = (then, ms) => wait(then, ms === 4000 ? 200 : ms);""")
    person = Player(page, server)
    assert inside(person).evaluate("origin") == "null"
    person.press("a")
    assert person.outcome() == "finished"
    page.unroute_all(behavior="ignoreErrors")


def test_where_only_frames_are_blocked_trying_again_uses_the_main_address(lab, server, page):
    own_study(lab, AS_IN_NIVTURK, waiting())
    page.clock.install()
    page.route(
        lambda url: ".experiments.localhost" in url and "experiment.html" in url,
        lambda route: route.fulfill(body="Blocked"),
    )
    person = Player(page, server)
    person.task.get_by_text("Blocked").wait_for()
    wait_until(lambda: page.clock.fast_forward(5000) or page.is_visible(".problem"))
    page.get_by_text("Try again").click()
    assert inside(person).evaluate("origin") == "null"


@pytest.mark.long
def test_only_a_part_that_asks_can_record_and_the_first_page_says_so(lab, server, browser):
    own_study(lab, AS_IN_NIVTURK + 'devices = ["microphone"]', waiting())
    own_study(lab, AS_IN_NIVTURK, waiting(), name="other")
    records = """async (device) => {
      const stream = await navigator.mediaDevices.getUserMedia({ [device]: true });
      const recorder = new MediaRecorder(stream);
      recorder.start(50);
      return new Promise((ok) => { recorder.ondataavailable = ({ data }) => data.size && ok(); });
    }"""
    tried = f"(device) => ({records})(device).then(() => 'recorded', (error) => error.name)"
    flags = ["--disable-gpu", "--use-fake-device-for-media-stream"]
    chromium = browser.browser_type.launch(executable_path=shutil.which("chromium"), args=flags)
    with chromium:
        page = chromium.new_context(permissions=["microphone", "camera"]).new_page()
        for study, sound in (("other", "NotAllowedError"), ("study", "recorded")):
            page.goto(server + prolific_link(study=study))
            says = "records with your microphone." in page.inner_text(".facts")
            assert says == (study == "study")
            Participant(page).begin().play_trials(1)
            page.frame_locator(".custom iframe").get_by_text("Ready").wait_for()
            found = [page.frames[1].evaluate(tried, device) for device in ("audio", "video")]
            assert found == [sound, "NotAllowedError"]

        page.route(lambda url: ".experiments.localhost" in url, lambda route: route.abort())
        page.reload()
        page.click("#begin")
        assert "can't reach experiments.localhost" in page.inner_text(".problem")
        page.unroute_all()
        page.click(".problem .primary")
        page.frame_locator(".custom iframe").get_by_text("Ready").wait_for()
