"""How people's true win and lose values go together, which the fitted models leave out.

What the two share cancels in their difference. So people who were drawn with independent values
would differ too much in their Pavlovian bias, and an effect on it would be too easy to find.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from cuewave.analysis.robot_fit.interface import PAVLOVIAN_BIAS, Model
from cuewave.core.csvfile import read_table
from cuewave.errors import Refusal

LARGEST = 0.9
"""The estimate is rough, and can pass 1."""
PUBLISHED_CORRELATIONS = {PAVLOVIAN_BIAS: 0.46, "beta_difference": LARGEST, "eta_difference": 0.51}
"""By `true_correlation`, from the authors' M7 for day 0 of the modified task."""
_FEWEST_PEOPLE = 10


def true_correlation(means: pd.DataFrame, sds: pd.DataFrame) -> float:
    """From people's posteriors for two parameters: Spearman's correction for attenuation."""
    reliability = means.var(ddof=0) / (means.var(ddof=0) + (sds**2).mean())
    found = np.corrcoef(means.T)[0, 1] / np.sqrt(np.prod(reliability))
    return float(np.clip(found, -LARGEST, LARGEST))


def correlation_in(model: Model, contrast: str, fit: Path | None, session: int | None) -> float:
    """Of a contrast's two parts: in the fit given, if it can tell, and otherwise in the paper's."""
    published = 0 if model.files else PUBLISHED_CORRELATIONS[contrast]
    if fit is None:
        return published
    if not (path := fit / "subject-estimates.csv").is_file():
        raise Refusal(f"{fit} has no {path.name}. Name a folder that `cuewave fit` wrote.")
    keys = ["model", "subject", "parameter"]
    sheet = read_table(path, ["session", *keys, "mean", "sd"], [])
    sessions, pair = sheet.integers("session", 1), list(model.contrasts[contrast])
    sheet = sheet.only(
        (sessions == (session or sessions.min())) & sheet.text("parameter").isin(pair)
    )
    rows = pd.DataFrame({key: sheet.text(key) for key in keys})
    sheet.refuse_where(rows.duplicated(), "subject", "who has an earlier row too")
    rows = rows.assign(mean=sheet.numbers("mean"), sd=sheet.numbers("sd", 0))
    # Of the built-in models that split it, the last by name is the largest.
    nearest = max(rows["model"], key=lambda name: (name == model.name, name), default="")
    own = rows[rows["model"] == nearest]
    means, sds = (
        own.pivot(index="subject", columns="parameter", values=column).dropna()
        for column in ("mean", "sd")
    )
    if len(means) < _FEWEST_PEOPLE or (means.nunique() > 1).sum() < len(pair):
        return published
    return true_correlation(means, sds)
