import pytest

from tests.cli.test_amend import study as study
from tests.support.experiments import launch_unpiloted, own_study

pytestmark = pytest.mark.sqlite_is_enough


def test_a_study_is_checked_compared_brought_back_handed_on_and_deleted(lab, study, tmp_path):
    text = own_study(lab, launch=False)
    study("pull study -o study")
    file = tmp_path / "study/study.toml"
    file.write_text(text.replace("base_pay = ", "base_pay = $"))
    for command in ("check", "push"):
        assert "no currency sign" in study(f"{command} study study", 1)
    file.write_text(text.replace("below = 0.6", "below = 0.7"))
    assert "differs from the stored version" in study("check study", 1)
    study("push study study")
    assert "differs" not in study("check study", 1)
    assert "  -below = 0.6\n  +below = 0.7\n" in study("diff study")
    assert "versions 1 to 2" in study("diff study 9", 1)
    assert "as version 3" in study("bring-back study 1")
    assert "already" in study("bring-back study 1")
    assert "Nothing differs" in study("diff study 1")

    launch_unpiloted(lab)
    assert "Give a reason" in study("bring-back study 2", 1)
    study("bring-back study 2 --reason typo", 1, input="n\n")
    assert "4 (proposed)" in study("versions study")
    assert "Amendment 1 is made" in study("bring-back study 2 --reason typo --yes")

    study("download study -o study.zip")
    assert "--force" in study("download study -o study.zip", 1)
    study("load far study.zip")
    study("copy study near")
    assert "already a study" in study("copy study near", 1)
    assert "has been launched" in study("delete study --yes", 1)
    study("delete near", 1, input="n\n")
    study("delete far", input="y\n")
    assert study("list") == "near\tdraft\tversion 1\nstudy\tlive\tversion 4\n"
