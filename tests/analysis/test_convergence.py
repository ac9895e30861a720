import numpy as np
import pytest
from scipy.signal import lfilter

from cuewave.analysis.convergence import diagnose, is_converged


def autocorrelated(memory, shape=(4, 600)):
    return lfilter([1], [1, -memory], np.random.default_rng(3).normal(size=shape), axis=1)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "draws",
    [
        autocorrelated(0),
        autocorrelated(0.95),
        autocorrelated(-0.6),
        autocorrelated(0.5).round(1),
        np.exp(3 * autocorrelated(0.5)),
        autocorrelated(0.3) + np.arange(4)[:, None],
        autocorrelated(0.3) * np.arange(1, 5)[:, None],
        autocorrelated(0.7, (3, 751)).astype(np.float32),
        autocorrelated(0.5, (2, 21)),
        np.repeat(autocorrelated(0, (4, 60)), 10, axis=1),
        np.sign(autocorrelated(0.5) - 1),
    ],
    ids=[
        "independent",
        "sticky",
        "antithetic",
        "tied",
        "skewed",
        "apart",
        "unequal spread",
        "odd",
        "short",
        "often rejected",
        "two values",
    ],
)
def test_diagnostics_are_those_of_arviz(draws):
    import arviz

    ours = diagnose(np.stack([draws[::-1] ** 2, draws], axis=-1)).iloc[1]
    draws = draws.astype(float)
    assert ours["r_hat"] == pytest.approx(arviz.rhat(draws), abs=1e-4)
    assert ours["ess"] == pytest.approx(arviz.ess(draws), rel=1e-3)
    assert ours["ess_tail"] == pytest.approx(
        arviz.ess(draws, method="tail", prob=(0.05, 0.95)), rel=1e-3
    )


@pytest.mark.parametrize("memory", [0, 0.5, -0.3])
def test_the_effective_size_of_an_autoregression_is_as_theory_has_it(memory):
    draws = autocorrelated(memory, (4, 5000, 1))
    expected = draws.size * (1 - memory) / (1 + memory)
    assert diagnose(draws)["ess"].item() == pytest.approx(expected, rel=0.1)


def test_a_check_can_stop_at_the_first_quantity_that_fails():
    draws = np.stack([autocorrelated(0), autocorrelated(0.95), autocorrelated(0)], axis=-1)
    assert is_converged(diagnose(draws[..., :1]))
    assert len(diagnose(draws)) == 3
    stopped = diagnose(draws, stop_at_failure=True)
    assert (len(stopped), is_converged(stopped)) == (2, False)


def test_quantities_keep_their_places_however_many_there_are():
    draws = autocorrelated(0.2, (4, 600, 130))
    draws[0, :, 120] += 1
    table = diagnose(draws)
    assert table.iloc[70].to_numpy() == pytest.approx(diagnose(draws[..., 70:71]).iloc[0], rel=1e-4)
    assert table["r_hat"].idxmax() == 120
    assert len(diagnose(draws, stop_at_failure=True)) == 121


def test_a_draw_that_is_no_number_is_a_failure():
    draws = autocorrelated(0, (4, 600, 1))
    draws[1, 5] = np.nan
    assert not is_converged(diagnose(draws))


def test_chains_that_never_moved_have_not_converged():
    assert not is_converged(diagnose(np.ones((4, 600, 1))))
