"""The part of both reports that says how the sampling went."""

import pandas as pd

from cuewave.analysis.convergence import MAX_R_HAT, MIN_ESS
from cuewave.analysis.nuts import Budget
from cuewave.analysis.page import Page

_HEADINGS = {
    "model": "Model",
    "people": "People",
    "draws": "Draws a chain",
    "max_r_hat": "Largest R-hat",
    "min_ess": "Smallest ESS",
    "divergences": "Divergences",
}


def add_sampling(page: Page, diagnostics: pd.DataFrame, data: list[str], budget: Budget) -> None:
    """`data` says what each row of `diagnostics` was fitted to."""
    page.section("Sampling")
    page.text(
        f"Each fit ran {budget.chains} chains of NUTS. After {budget.warmup:,} warm-up steps they "
        f"went on until every group and person parameter had an R-hat of at most {MAX_R_HAT} and "
        f"bulk and tail effective sample sizes (ESS) of at least {MIN_ESS}, or to "
        f"{budget.max_draws:,} draws a chain. Priors are the paper's: Normal(0, 1) on each latent "
        "group mean, and half-t(3, 0, 1) on each σ."
    )
    table = diagnostics[list(_HEADINGS)].rename(columns=_HEADINGS)
    table.insert(1, "Data", data)
    table["Converged"] = diagnostics["converged"].map({1: "yes", 0: "NO"})
    page.table(
        "Convergence",
        table,
        "A divergence is a step that the sampler could not follow. A few in thousands matter "
        "little; over 1% count as a failure to converge.",
        {"Draws a chain": ",", "Smallest ESS": ",.0f", "Divergences": ","},
    )
