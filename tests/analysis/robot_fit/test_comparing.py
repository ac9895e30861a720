"""Comparisons of saved fits: made-up ones whose answers are known, and a brief real pair."""

import re
import shutil
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import xarray
from scipy import stats

from cuewave.analysis.robot_fit import compare_fits, fit_robot
from cuewave.errors import Refusal
from tests.analysis.commands import run
from tests.analysis.robot_fit.plain_model import played
from tests.analysis.robot_fit.test_fit_robot import BRIEF

PEOPLE = 300
PRACTICE = np.array([-1, 0.5, 0.5])


def scores(seed, means, lasting=0.8):
    """[person, session], with an SD of 1 and that correlation between sessions."""
    own, passing = np.random.default_rng(seed).normal(size=(2, PEOPLE, 3))
    return means + np.sqrt(lasting) * own[:, :1] + np.sqrt(1 - lasting) * passing


def save_fit(folder, tau, beta, halves=None, correlation=(0.5, 0.3, 0.7)):
    """M2 as if everyone's values were known, so a group value's posterior is that of a mean."""
    folder.mkdir()
    subjects = [f"{folder.name}{person}" for person in range(PEOPLE)]
    normal = stats.norm.ppf((np.arange(2000) + 0.5) / 2000)
    group, people, fits = [], [], []
    for session in (1, 2, 3):
        draws = {}
        for name, values in {"tau": tau, "beta": beta}.items():
            own, keys = (
                values[:, session - 1],
                {"session": session, "model": "M2", "parameter": name},
            )
            draws[name] = (("chain", "draw"), [own.mean() + stats.sem(own) * normal])
            group.append(keys | {"mean": own.mean(), "sd": stats.sem(own)})
            people.append(pd.DataFrame(keys | {"subject": subjects, "mean": own}))
        path = folder / f"draws-M2-session-{session}.nc"
        xarray.Dataset(draws).to_netcdf(path, group="posterior", engine="h5netcdf")
        fits.append({"kind": "session", "sessions": session})
    tables = {"group": pd.DataFrame(group), "subject-estimates": pd.concat(people)}
    tables["comparison"] = pd.DataFrame({"session": [1, 2, 3], "model": "M2", "loo_deviance": 9})
    if halves is not None:
        rows, pairs = [], []
        bounded = dict(
            zip(["correlation", "correlation_lower", "correlation_upper"], correlation, strict=True)
        )
        for a, b in combinations(range(3), 2):
            fits.append({"kind": "test-retest", "sessions": f"{a + 1} and {b + 1}"})
            keys, first, second = fits[-1] | {"parameter": "tau"}, halves[:, a], halves[:, b]
            rows.append(keys | bounded | {"rho": stats.spearmanr(first, second).statistic})
            pairs.append(
                pd.DataFrame(keys | {"subject": subjects, "first": first, "second": second})
            )
        tables |= {"reliability": pd.DataFrame(rows), "reliability-subjects": pd.concat(pairs)}
    tables["diagnostics"] = pd.DataFrame(fits).assign(model="M2", converged=1)
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return folder


TAUS = scores(0, [2, 2, 2]), scores(1, [2, 1, 1])
BETAS = scores(2, [10, 10, 10]), scores(3, [20, 40, 40])
HALVES = scores(4, 0, 0.8), scores(5, 0, 0.3)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("fits")
    correlations = (0.8, 0.5, 0.9), (0.1, -0.2, 0.5)
    both = zip((root / "a", root / "b"), TAUS, BETAS, HALVES, correlations, strict=True)
    return [save_fit(*each) for each in both]


@pytest.fixture(scope="module")
def results(folders):
    return compare_fits(*folders)


@pytest.mark.parametrize(("row", "weights"), [(0, np.full(3, 1 / 3)), (1, PRACTICE)])
def test_a_contrast_has_the_interval_of_a_t_test_of_each_persons_own(results, row, weights):
    found = results.tables["parameter-comparison"].query("parameter == 'tau'").iloc[row]
    a, b = (each @ weights for each in TAUS)
    assert [found["study"], found["against"]] == pytest.approx([a.mean(), b.mean()])
    expected = np.array(stats.ttest_ind(a, b).confidence_interval()) - found["difference"]
    bounds = found[["lower", "upper"]] - found["difference"]
    assert list(bounds) == pytest.approx(expected, rel=0.08)
    assert found["clear"] == 1

    unpaired = np.sqrt(sum(stats.sem(each) ** 2 @ weights**2 for each in TAUS))
    width = found["upper_independent"] - found["lower_independent"]
    assert width == pytest.approx(3.92 * unpaired, rel=0.04)


def test_a_change_has_the_interval_of_a_paired_t_test(results):
    changes = results.tables["session-changes"].query("parameter == 'tau' and source == 'against'")
    test = stats.ttest_rel(TAUS[1][:, 2], TAUS[1][:, 0])
    found = changes.query("first == 1 and second == 3").iloc[0]
    assert list(found[["lower", "upper"]]) == pytest.approx(test.confidence_interval(), abs=0.01)
    assert list(changes["clear"]) == [1, 1, 0]


def test_a_bias_is_also_compared_over_its_outcome_sensitivity(results):
    found = results.tables["parameter-comparison"].query("parameter == 'tau_relative'").iloc[0]
    a, b = (tau.mean(axis=0) / beta.mean(axis=0) for tau, beta in zip(TAUS, BETAS, strict=True))
    assert found["difference"] == pytest.approx((a - b).mean(), abs=1e-4)
    assert (
        "higher in this study for τ and τ over β, and lower in this study for β" in results.html()
    )


def test_there_is_no_ratio_to_a_sensitivity_that_could_be_zero(folders, tmp_path):
    compared = compare_fits(save_fit(tmp_path / "c", TAUS[0], scores(6, 0)), folders[1])
    assert "biases over β are left out" in compared.html()
    tables = compared.tables
    assert set(tables["parameter-comparison"]["parameter"]) == {"tau", "beta"}
    assert "reliability-comparison" not in tables


def test_the_gain_in_rho_resamples_people_once_for_all_pairs(results):
    def mean_rho(values):
        return stats.spearmanr(values).statistic[np.triu_indices(3, 1)].mean()

    rng = np.random.default_rng(0)
    draws = [[mean_rho(rng.choice(each, PEOPLE)) for each in HALVES] for _ in range(400)]
    found = results.tables["reliability-comparison"].query("sessions == 'mean'").iloc[0]
    assert found["difference"] == pytest.approx(mean_rho(HALVES[0]) - mean_rho(HALVES[1]))
    assert found["upper"] - found["lower"] == pytest.approx(3.92 * np.diff(draws).std(), rel=0.1)


def test_the_gain_in_the_models_correlation_keeps_both_intervals_skew(results):
    found = results.tables["reliability-comparison"].query("sessions == 'mean'").iloc[1]
    expected = [0.7, 0.7 - np.hypot(0.3, 0.4), 0.7 + np.hypot(0.1, 0.3), 1]
    assert list(found[["difference", "lower", "upper", "clear"]]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda at: (at / "group.csv").unlink(), "has no group.csv"),
        (lambda at: (at / "draws-M2-session-2.nc").unlink(), "without --no-draws"),
        (lambda at: (at / "draws-M2-session-2.nc").write_text("cut"), "is damaged"),
        (
            lambda at: shutil.copy(at / "draws-M2-session-1.nc", at / "draws-M2-session-2.nc"),
            "from another run",
        ),
        (lambda at: (at / "model-M2.py").write_text("# another"), "files of M2 differ"),
    ],
)
def test_a_folder_that_is_not_one_whole_fit_is_refused(folders, tmp_path, damage, message):
    damage(shutil.copytree(folders[1], tmp_path / "copy"))
    with pytest.raises(Refusal, match=message):
        compare_fits(folders[0], tmp_path / "copy")


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("robot", ["--model", "m7"], "do not share m7"),
        ("gem", [], "no comparison of fits"),
        ("robot", [], "would overwrite"),
    ],
)
def test_the_command_refuses_by_name(folders, tmp_path, task, options, message):
    output = folders[0] if "overwrite" in message else tmp_path
    done = run("compare", task, *folders, *options, "-o", output)
    assert done.exit_code == 1
    assert message in done.output


@pytest.mark.long
def test_the_command_reads_real_fits_and_says_what_is_wrong_with_them(tmp_path):
    table = played(5, exposures=4, sessions=(1, 2))
    for name, joint in (("a", False), ("b", True)):
        options = {"models": "M3", "budget": BRIEF, "joint": joint, "reliability": True}
        fit_robot(table, **options).save(tmp_path / name)
    done = run("compare", "robot", tmp_path / "a", tmp_path / "b", "-o", tmp_path / "out")
    assert done.exit_code == 1
    assert done.output.startswith("Not converged")
    assert "share subjects (5)" in done.output
    assert "Only one of the fits is joint" in done.output
    found = pd.read_csv(tmp_path / "out/parameter-comparison.csv", index_col=[0, 1])
    groups = (pd.read_csv(tmp_path / name / "group.csv") for name in "ab")
    a, b = (group.query("parameter == 'eta'")["mean"].to_numpy() for group in groups)
    expected = [(a - b).mean(), np.diff(a - b).item()]
    assert list(found["difference"]["eta"]) == pytest.approx(expected, abs=1e-5)
    assert len(pd.read_csv(tmp_path / "out/reliability-comparison.csv")) == 5 * 2 * 4
    assert not re.search(r"\b(nan|inf)\b", (tmp_path / "out/report.html").read_text())
