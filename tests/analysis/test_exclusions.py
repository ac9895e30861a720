import pandas as pd
import pytest

from cuewave.analysis.trials import read_exclusions
from cuewave.errors import Refusal
from tests.analysis.commands import run, saved
from tests.analysis.robot_players import study_of


def test_a_report_leaves_out_only_the_marked_subject_and_names_unused_columns(tmp_path):
    trials, marks = saved(study_of(3), tmp_path / "trials.csv"), tmp_path / "marks.csv"
    marks.write_text("subject,rejected,Age\ns0-0,0,31\ns0-1,1,25\ns0-2,0,40\n")
    done = run("report", "robot", trials, "--exclude", marks, "-o", tmp_path / "out")
    assert "marks 1 subject for exclusion. Columns not used: Age." in done.output
    assert pd.read_csv(tmp_path / "out/measures.csv")["subject"].tolist() == ["s0-0", "s0-2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("subject,bad\na,0\nb,1\nc,0\n", r"beside the subjects \(bad\)"),
        ("subject,Rejected\na,0\nb,maybe\n", "line 3: Rejected is 'maybe'"),
        ("subject,Include\na,1\nb,0\n", r"\(Include\)"),
        ("subject,\na,0\nb,1\n", r"\(column 2\)"),
        ("subject,reason\na,\nb,slow\n", r"\(reason\)"),
        ("subject,session\na,2\n", r"\(session\)"),
        ("subject, a1, b2\n", r"\(a1, b2\)"),
        ("subject,session,excluded\na,1,0\nA,2,1\n", "line 3: subject is 'A', who is marked in"),
    ],
)
def test_a_table_that_does_not_say_who_is_meant_is_refused(text, message):
    with pytest.raises(Refusal, match=message):
        read_exclusions(text.encode())


def test_a_list_may_give_everyone_a_reason():
    assert read_exclusions(b"subject,reason\na,slow\nb,a bot\n") == {"a", "b"}
