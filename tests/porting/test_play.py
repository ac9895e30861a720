import asyncio
import shutil

import pytest

from tests.browser.browsers import ROOT, build_scripts
from tests.porting import play
from tests.porting.comparing import differences, lost_saves

PACKAGES = ("jspsych", "@jspsych/plugin-html-keyboard-response", "@jspsych/plugin-survey-text")
QUIZ = """
const jsPsych = initJsPsych({ on_finish: () => jsPsych.data.addProperties({ subject: [1, NaN] }) });
jsPsych.run([
  { type: jsPsychHtmlKeyboardResponse, stimulus: "+", choices: "NO_KEYS", trial_duration: 600000 },
  { type: jsPsychHtmlKeyboardResponse, stimulus: "=F", choices: ["f"], on_finish: () => { STEP } },
  {
    timeline: [{ type: jsPsychSurveyText, questions: [{ prompt: "Which colour?" }] }],
    loop_function: (data) => data.values()[0].response.Q0 !== "teal",
  },
]);
"""
SAVE = 'fetch("save.php", { method: "POST", body: jsPsych.data.get().csv() })'


def write_experiment(folder, step=""):
    folder.mkdir()
    for number, package in enumerate(PACKAGES):
        built = ROOT / "node_modules" / package / "dist/index.browser.min.js"
        shutil.copy(built, folder / f"{number}.js")
    tags = "".join(f'<script src="{number}.js"></script>' for number in range(len(PACKAGES)))
    script = QUIZ.replace("STEP", step)
    (folder / "index.html").write_text(f"<!doctype html>{tags}<body><script>{script}</script>")
    return str(folder)


@pytest.mark.long
def test_a_sound_experiment_passes_and_a_broken_one_is_explained(
    server, settings, tmp_path, capsys
):
    build_scripts()
    hints = tmp_path / "hints.toml"
    hints.write_text("""sound.answer = '() => ({text: "teal"})'""")

    def run(folder):
        options = play.parse([folder, "--hints", str(hints)])
        status = play.summarize(asyncio.run(play.port_all(settings, server, options)))
        return status, "".join(capsys.readouterr())

    status, printed = run(write_experiment(tmp_path / "sound", SAVE))
    assert status == 0, printed
    assert "| found | 3 | 1 |" in printed

    status, printed = run(write_experiment(tmp_path / "broken", "noSuchFunction()"))
    assert status == 1
    assert "| did not finish |" in printed
    assert "noSuchFunction" in printed.partition("study check:")[2]
    assert "is not ready to launch" in printed.partition("study check:")[2]


OWN = [{"rt": 1.5, "part": "=a", "ok": True, "response": {"Q0": [None]}}, {"rt": None}]
EXPORTED = [
    {"part": "task", "rt": "1.5", "data_part": "'=a", "ok": "1", "response": '{"Q0":[null]}'},
    {"part": "task", "rt": "", "data_part": "", "ok": "", "response": ""},
]


@pytest.mark.parametrize(
    ("exported", "found"),
    [
        (EXPORTED, None),
        (EXPORTED[:1], "jsPsych has 2 rows, and the export 1"),
        ([EXPORTED[0] | {"rt": "1.4"}, EXPORTED[1]], "row 1, rt: 1.5 was exported as '1.4'"),
        ([EXPORTED[0], EXPORTED[1] | {"ok": "0"}], "row 2, ok: None was exported as '0'"),
        ([EXPORTED[0], {"part": "task"}], "row 2, rt: None was exported as None"),
    ],
)
def test_any_difference_in_the_export_is_found(exported, found):
    assert differences(OWN, exported, ["part"]) == ([found] if found else [])


@pytest.mark.parametrize(
    "body", ["rt\n512", '"rt\\n512"', '{"filename":"a","data":"rt\\n512"}', "key=a&value=rt%0A512"]
)
def test_a_save_that_did_not_arrive_whole_is_found(body):
    assert lost_saves([body], ["other", "rt\n512\n498"]) == []
    assert len(lost_saves([body], ["other", "rt\n51"])) == 1
