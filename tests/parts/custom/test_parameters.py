from urllib.parse import parse_qs

import pytest

from cuewave.conduct.studies.lifecycle import find_study
from cuewave.conduct.studies.remarks import experiment_remarks
from cuewave.errors import Refusal
from cuewave.parts.base import Context
from cuewave.parts.custom.parameters import query
from tests.support.experiments import own_study

CONTEXT = Context("task", "seed", subject="k3x9", wave=2, day=3, cell={"colour": "teal"})


def test_the_usual_names_for_an_id_are_the_subject_code():
    found = parse_qs(query({}, CONTEXT)[1:])
    assert {"PROLIFIC_PID", "workerId", "participant", "subject", "id"} <= found.keys()
    assert {value for (value,) in found.values()} == {"k3x9"}


def test_a_study_can_add_change_and_leave_out_parameters():
    given = {"list": "{cell.colour}&{wave}=#", "blocks": 4, "id": "{part}-{day}", "subject": ""}
    found = parse_qs(query(given, CONTEXT)[1:], keep_blank_values=True)
    assert (found["list"], found["blocks"], found["id"]) == (["teal&2=#"], ["4"], ["task-3"])
    assert "subject" not in found and found["workerId"] == ["k3x9"]


def test_a_blank_that_nothing_fills_blocks_the_launch(lab):
    with pytest.raises(Refusal, match=r"list asks for \{cell.color\}.*\{cell.colour\}"):
        own_study(lab, '[parts.task]\nparameters = { list = "{cell.color}" }')


def test_a_script_that_may_expect_another_kind_of_id_is_pointed_out(lab):
    page = b"""<script>const given = new URLSearchParams(location.search);
    run(given.get("pid"), given.get("id"), jsPsych.data.getURLVariable("PROLIFIC_PID"));
    // given.get("subject")
    </script>"""
    own_study(lab, "[parts.task]\nparameters = { id = 4 }", {"index.html": page}, launch=False)
    with lab.db.read() as tx:
        (remark,) = experiment_remarks(lab, tx, find_study(tx, "study"))
    assert "experiment/index.html reads `pid`" in remark
    assert 'parameters = { pid = "" }' in remark
