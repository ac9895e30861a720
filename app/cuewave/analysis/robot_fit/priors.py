"""The part of a report that states the priors."""

import math
from collections.abc import Collection

import numpy as np
import pandas as pd

from cuewave.analysis.page import Page, listed, number
from cuewave.analysis.robot_fit.interface import Model, Parameter


def add_priors(page: Page, models: Collection[Model]) -> None:
    if built_in := [model.name for model in models if not model.files]:
        whose = "Priors" if len(built_in) == len(models) else f"Priors of {listed(built_in)}"
        page.text(
            f"{whose} are the paper's: Normal(0, 1) on each latent group mean, and "
            "half-t(3, 0, 1) on each σ. Any predictor's effect is Normal(0, 1) too."
        )
    for model in (model for model in models if model.files):
        page.table(
            f"Priors of {model.name}",
            pd.DataFrame(_row(model, each) for each in model.declared),
            "Priors are stated on the latent scale, where people are normal. The last column "
            "takes the central 95% of the mean's prior to the parameter's own scale. Any "
            "predictor's effect has the SD of that prior, around 0. "
            f"The model's equations are in {listed(model.files)}.",
        )


def _row(model: Model, parameter: Parameter) -> dict[str, str]:
    (location, sd), (freedom, scale) = parameter.mean, parameter.sigma
    family = {math.inf: "half-normal(", 1: "half-Cauchy("}.get(freedom, f"half-t({freedom:g}, ")
    ends = parameter.natural(location + sd * np.array([-1.96, 1.96]))
    return {
        "Parameter": model.label(parameter.name),
        "Group mean": f"Normal({number(location, 'g')}, {sd:g})",
        "σ": f"{family}0, {scale:g})",
        "The median person": " to ".join(number(end, ".3g") for end in ends),
    }
