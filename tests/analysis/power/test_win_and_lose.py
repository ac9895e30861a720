import numpy as np
import pandas as pd
import pytest

from cuewave.analysis.robot_fit.models import MODELS
from cuewave.analysis.robot_fit.win_and_lose import (
    PUBLISHED_CORRELATIONS,
    correlation_in,
    true_correlation,
)
from cuewave.errors import Refusal
from tests.analysis.robot_fit.published import FOLDER, STAN_NAMES


def estimates(correlation, people=3000, **labels):
    """Standard normal values, each measured with an error as large, and shrunk as a fit would."""
    rng = np.random.default_rng(0)
    true = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], people)
    means = pd.DataFrame(rng.normal(true) / 2, columns=["tau_win", "tau_lose"])
    rows = means.reset_index(names="subject").melt("subject", None, "parameter", "mean")
    return rows.assign(sd=np.sqrt(0.5), **labels)


def test_a_fit_gives_the_true_correlation_of_its_own_session_and_model(tmp_path):
    with pytest.raises(Refusal, match=r"has no subject-estimates\.csv"):
        correlation_in(MODELS["M3"], "pavlovian_bias", tmp_path, None)
    fits = [
        estimates(0.7, session=1, model="M3"),
        estimates(0.1, session=1, model="M5"),
        estimates(-0.4, session=2, model="M3"),
        estimates(0, people=5, session=3, model="M3"),
    ]
    pd.concat(fits).to_csv(tmp_path / "subject-estimates.csv", index=False)
    asked = [("M3", None), ("M7", 1), ("M3", 2), ("M3", 3)]
    found = [correlation_in(MODELS[m], "pavlovian_bias", tmp_path, s) for m, s in asked]
    assert found == pytest.approx([0.7, 0.1, -0.4, 0.46], abs=0.08)
    assert correlation_in(MODELS["M7"], "eta_difference", tmp_path, 1) == 0.51


@pytest.mark.skipif(not FOLDER.exists(), reason="needs the authors' fits in ../shared/data")
@pytest.mark.parametrize(("contrast", "pair"), MODELS["M7"].contrasts.items())
def test_the_default_correlations_are_those_of_the_authors_fit(contrast, pair):
    stan = pd.read_csv(FOLDER / "day0" / "pgng_m7_summary.tsv", sep="\t", index_col=0)
    rows = {name: stan[stan.index.str.startswith(f"{STAN_NAMES[name]}[")] for name in pair}
    means, sds = (
        pd.DataFrame({name: own[column].to_numpy() for name, own in rows.items()})
        for column in ("Mean", "StdDev")
    )
    assert true_correlation(means, sds) == pytest.approx(PUBLISHED_CORRELATIONS[contrast], abs=5e-3)
