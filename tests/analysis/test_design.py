import pytest

from cuewave.analysis.design import design_trials
from cuewave.errors import Refusal
from cuewave.study.parsing import parse_study
from cuewave.study.starters import derive, preset_text


def test_a_later_wave_has_its_own_run_sheets():
    frame = design_trials(parse_study(preset_text("robot-modified")), "robot", 3, session=2).frame
    assert frame.groupby("subject").size().tolist() == [240] * 3
    assert set(frame["runsheet"]) == {"2a", "2b"}


def test_the_studys_own_settings_shape_the_design():
    study = parse_study(derive('based_on = "gem"\n[parts.gem]\nsham_probability = 0.0'))
    frame = design_trials(study, "gem", 3).frame
    assert set(frame.groupby(["subject", "condition"]).size()) == {50}
    assert frame["sham"].sum() == 0


def test_a_study_without_the_task_is_refused():
    with pytest.raises(Refusal, match="has no robot task"):
        design_trials(parse_study(preset_text("gem")), "robot", 3)
