import math

import pandas as pd
import pytest

from cuewave.analysis.dispatch import TaskAnalysis
from cuewave.analysis.gng_fit.fitting import with_files
from cuewave.analysis.robot_fit.choosing import models_named
from cuewave.analysis.robot_fit.population import PUBLISHED, read_population
from cuewave.errors import Refusal
from tests.analysis.commands import run
from tests.analysis.own_models.model_files import M3


def names(task, *given):
    models = TaskAnalysis(task, "fit").request(models=given).models
    return [each.name for each in models_named(with_files(models) if task == "gng" else models)]


def test_models_of_every_kind_keep_apart(tmp_path):
    for name in ("Mine, too.py", "M3.py", "m4.py"):
        (tmp_path / name).write_text(M3)
    mine, m3, m4 = (str(tmp_path / name) for name in ("Mine, too.py", "M3.py", "m4.py"))
    assert names("robot", mine, "GNG_M4,M4", m3) == ["M4", "gng_m4", "Mine, too", "M3.py"]
    assert names("robot", "m4") == ["M4"]
    assert names("gng", m4, "gng_m4", "M1") == ["m1", "m4", "m4.py"]
    assert names("gng", "all") == ["m1", "m2", "m3", "m4"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("fit robot x --model M7 --model m4", "Write M4 for the robot task's, or gng_m4 for"),
        ("fit robot x --model absent.py", "There is no model file absent.py"),
        ("fit gng x --model m5", "Choose from m1, m2, m3, m4, or all, or give a .py file"),
        ("fit gem x --model mine.py", "The gem task has no model mine.py"),
        ("fit gem x --log-likelihood", "--log-likelihood is for the robot and gng tasks"),
        ("fit gng x", "There is no file x, and no study runs gng"),
        ("recover gng x", "There is no file x, and no study runs gng"),
        ("report gng x", "The gng task has no report"),
    ],
)
def test_refusals(tmp_path, arguments, words):
    done = run(*arguments.split(), "-o", tmp_path / "out")
    assert (done.exit_code, words in done.output) == (1, True), done.output


def test_without_jax_the_extra_is_named(monkeypatch):
    monkeypatch.setattr("cuewave.analysis.extras.find_spec", lambda name: name != "jax")
    assert names("robot", "M7") == ["M7"]
    with pytest.raises(Refusal, match=r"pip install '\.\[fit,models\]'"):
        names("gng")


def test_recovery_takes_an_own_models_people_from_its_file_or_its_own_fit(tmp_path):
    m1, m2 = models_named(["gng_m1", "gng_m2"])
    mean, sigma = PUBLISHED.latent(m2)
    assert mean == pytest.approx([-1.28, -0.84, 0, math.log(5)], abs=0.01)
    assert sigma == pytest.approx([0.1349, 0.1349, 1, 0.1349], abs=1e-4)
    assert "for gng_m2, from the typical values" in PUBLISHED.origin_of([*models_named("M1"), m2])

    table = pd.DataFrame({"session": 1, "model": "m1", "parameter": ["xi", "ep", "rho"]})
    table.assign(mean=[0.5, 0.8413, math.e]).to_csv(tmp_path / "group.csv", index=False)
    table.assign(mean=[0.1, 0.2, 0.3]).to_csv(tmp_path / "spread.csv", index=False)
    mean, sigma = read_population(tmp_path).latent(m1)
    assert [*mean, *sigma] == pytest.approx([0, 1, 1, 0.1, 0.2, 0.3], abs=0.01)
    for other in (m2, *models_named("M1")):
        with pytest.raises(Refusal, match=f"{other.name} can't be simulated"):
            read_population(tmp_path).latent(other)
