"""A copy and a zip carry the design, and none of the codes, tokens and IDs that were planted."""

import io
import zipfile

import pytest

from cuewave.conduct.invitations.roster import Invitee, add_invitees
from cuewave.conduct.studies import codes, lifecycle
from cuewave.conduct.studies.versions import stored_files
from cuewave.errors import Refusal
from cuewave.operations.study_copies import copy_study, download_study, load_zip
from cuewave.store.states import Cohort
from cuewave.study.experiment import read_upload
from cuewave.study.private_values import private_settings, without_private_settings
from cuewave.study.starters import preset_files, preset_names, preset_text
from tests.support.experiments import PAGE, own_study

pytestmark = pytest.mark.sqlite_is_enough

LISTED, NESTED, STRANGER = (f"5f3a9c0000000000000000{end}" for end in ("a1", "b2", "c3"))
CREDIT = "0a1b2c3d4e5f60718293a4b5c6d7e8f9"
PLANTED = {
    "own code": "KIWI",
    "code of an earlier version": "OLD7CODE",
    "code in a link": "C1QX7ZPA",
    "code in a script": "C9WORDSX",
    "code in a comment": "7B2E91AF",
    "SONA's token": CREDIT,
    "Connect's project": "9F3C2AB1D0",
    "export token": "cw_" + "Zq" * 21 + "_",
    "token in a script": "hT4x9Lm2Qp7Rs1Vw",
    "token in a comment": "Zk3" * 30,
    "MTurk ID": "A2XQ9L7KM3PZ1B",
    "invitee's address": "ann@mail.example",
    "short ID": "48213",
    "listed": LISTED,
    "nested": NESTED,
    "stranger": STRANGER,
}
SETTINGS = f'''
description = "If you get lost, type KIWI on Prolific. Write to lab@example.org."
[prolific]
filters = [
  {{ filter_id = "age", selected_range = {{ lower = 18, upper = 60 }} }},
  {{ filter_id = "custom_allowlist", selected_values = ["{LISTED}"] }},
  {{ filter_id = "or", selected_filters = [
    {{ filter_id = "custom_blocklist", selected_values = ["{NESTED}"] }}] }},
]
[[waves]]
day = 0
parts = ["consent", "task"]
completion_code = "OLD7CODE"
sona_url = "https://u.sona-systems.com/credit?experiment_id=12&credit_token={CREDIT}"
connect_url = "https://connect.cloudresearch.com/participant/project/9F3C2AB1D0/complete"
'''
SCRIPT = """\
const completionCode = "C9WORDSX", api_token = "hT4x9Lm2Qp7Rs1Vw";
const done = "https://app.prolific.com/submissions/complete?cc=C1QX7ZPA";
show("Thanks!\\nC1QX7ZPA, or <b>KIWI</b>, or OLD7CODE");
const barred = ["%s", "A2XQ9L7KM3PZ1B"], returning = [48213, 51877];
"""
INNOCENT = """\
const durations = [1000, 1500], euler = 0.577215664901532860606512, cc = a?cc=true:key=4096;
const picture = "stim/0123456789abcdef0123456789abcdef.png", code = event.keyCode, KIWI = 2;
fetch("ids.txt"); fetch("trials.csv"); fetch("sheet.xlsx");
"""


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, held in files.items():
            archive.writestr(path, held)
    return content.getvalue()


def downloaded(lab, name="study"):
    download_study(lab, name, output := io.BytesIO())
    return output.getvalue()


def stored(lab, name):
    with lab.db.read() as tx:
        study = lifecycle.find_study(tx, name)
        return lifecycle.study_text(tx, study), stored_files(tx, study)


@pytest.fixture
def planted(lab):
    """Gives all that must not be handed on."""
    files = {
        "index.html": PAGE,
        "task.js": (SCRIPT % STRANGER).encode(),
        "wide.js": (SCRIPT % STRANGER).encode("utf-16"),
        "innocent.js": INNOCENT.encode(),
        "trials.csv": b"cue,ms\ngo,1500\nstop,48000\n",
        "ids.txt": b"48213\n51877\n",
        "sheet.xlsx": zipped({"xl/sharedStrings.xml": f"<t>{LISTED}</t>"}),
        f"faces/{STRANGER}.png": b"\x89PNG",
        "app.ini": b"CODE_SUCCESS = C1QX7ZPA",
    }
    text = own_study(lab, SETTINGS, files, launch=False)
    add_invitees(lab, "study", [Invitee("48213", "ann@mail.example"), Invitee("51877", None)])
    with lab.db.read() as tx:
        study = lifecycle.find_study(tx, "study")
        issued = codes.shared_code(study, lab.file(tx, study).waves[0], "declined")
        pilot = codes.rehearsal_pass(study, Cohort.PILOT).partition(".")[2]
    notes = (
        f"# Was OLD7CODE, and on Prolific the code is 7B2E91AF. No consent: {issued}. {pilot}\n"
        f"# {PLANTED['export token']} {PLANTED['token in a comment']}\n"
        f"# Pay {STRANGER}, ann@mail.example and SONA 48213 by hand. Keep this note.\n"
    )
    lifecycle.push_study(lab, "study", notes + text.replace('"OLD7CODE"', '"KIWI"'))
    return PLANTED | {"issued code": issued, "pilot's pass": pilot}


def test_nothing_that_was_planted_is_in_a_copy_or_a_zip(lab, planted):
    said = copy_study(lab, "study", "second")
    text, files = stored(lab, "second")
    with zipfile.ZipFile(io.BytesIO(downloaded(lab))) as archive:
        in_zip = {name: archive.read(name) for name in archive.namelist()}
    assert files | {"study.toml": text.encode()} == {
        p: c for p, c in in_zip.items() if "About" not in p
    }
    assert in_zip.pop("experiment/innocent.js") == INNOCENT.encode()
    everything = b"\n".join([said.encode(), *map(str.encode, in_zip), *in_zip.values()])
    everything = everything.replace(b"\0", b"")
    assert [what for what, secret in planted.items() if secret.encode() in everything] == []
    kept = {"index.html", "task.js", "wide.js", "innocent.js", "trials.csv"}
    assert {path.removeprefix("experiment/") for path in files} == kept
    assert all(each in text for each in ("Keep this note.", "lab@example.org", "lower = 18"))
    assert all(each in said for each in ("completion_code", "task.js", "ids.txt", "app.ini"))

    copy, original = (lifecycle.current_file(lab, name) for name in ("second", "study"))
    assert copy.design() == original.design()
    assert copy.prolific.filters[1] == {"filter_id": "custom_allowlist", "selected_values": []}
    with pytest.raises(Refusal, match="description: A code or an ID was taken out"):
        lifecycle.launch_study(lab, "second")


@pytest.mark.parametrize("preset", preset_names())
def test_a_study_with_nothing_private_comes_through_byte_for_byte(lab, preset):
    lifecycle.create_study(lab, "study", preset_text(preset), preset_files(preset))
    load_zip(lab, "loaded", downloaded(lab))
    assert stored(lab, "loaded") == (preset_text(preset), preset_files(preset))


def test_a_code_that_is_spelt_like_a_part_leaves_the_design_alone(lab):
    wave = '[[waves]]\nday = 0\nparts = ["consent", "task"]\ncompletion_code = "task"'
    own_study(lab, wave, launch=False)
    copy_study(lab, "study", "second")
    copy, original = (lifecycle.current_file(lab, name) for name in ("second", "study"))
    assert (copy.design(), copy.waves[0].completion_code) == (original.design(), None)


def test_a_zip_that_was_unpacked_and_packed_again_loads_only_the_study(lab):
    own_study(lab, launch=False)
    text, files = stored(lab, "study")
    again = {"study.toml": "\ufeff" + text.replace("\n", "\r\n"), "export.csv": "1", **files}
    load_zip(lab, "loaded", zipped({f"My study/{path}": each for path, each in again.items()}))
    assert stored(lab, "loaded") == (text, files)


def test_the_wrong_zip_is_refused_with_where_it_belongs(lab):
    own_study(lab, launch=False)
    for content, cause in (
        (b"no zip", "not a zip file"),
        (zipped({"index.html": PAGE}), "holds no study.toml"),
        (zipped({"a/study.toml": "", "b/study.toml": ""}), "several studies"),
        (zipped({"study.toml": "base_pay = $5"}), "line 1: "),
    ):
        with pytest.raises(Refusal, match=cause):
            load_zip(lab, "loaded", content)
    with pytest.raises(Refusal, match="This is a whole study"):
        read_upload(downloaded(lab))


def test_a_code_is_found_under_a_key_that_is_spelt_with_an_escape():
    text = '[[waves]]\n"completion_\\u0063ode" = "KIWI"\n'
    assert private_settings(text) == ({"KIWI"}, set())
    assert without_private_settings(text) == ("[[waves]]\n", ["completion_code"])
