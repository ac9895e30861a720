"""The robot task's fit and recovery, with the classic task's trials and models."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from cuewave.analysis.gng_fit.trial_file import gng_trials
from cuewave.analysis.results import Results
from cuewave.analysis.robot_fit import RobotFits, fit_robot, recover_robot
from cuewave.analysis.robot_fit.choosing import CLASSIC, Named, is_file
from cuewave.analysis.trials import Trials
from cuewave.errors import Refusal

DEFAULT_MODEL = "m4"


def fit_gng(
    trials: Trials | pd.DataFrame,
    *,
    models: Named | Sequence[Named] = DEFAULT_MODEL,
    **options: Any,
) -> RobotFits:
    """`models` are m1 to m4, `all` or model files. The options are those of `fit_robot`."""
    trials = trials if isinstance(trials, Trials) else gng_trials(trials)
    return fit_robot(trials, models=with_files(models), **options)


def recover_gng(
    design: Trials | pd.DataFrame,
    *,
    models: Named | Sequence[Named] = DEFAULT_MODEL,
    **options: Any,
) -> Results:
    """The options are those of `recover_robot`."""
    design = design if isinstance(design, Trials) else gng_trials(design)
    return recover_robot(design, models=with_files(models), **options)


def with_files(models: Named | Sequence[Named]) -> list[Any]:
    """The classic models' files in place of their names, and then the others."""
    given = [models] if isinstance(models, Named) else models
    words = [each for each in given if isinstance(each, str) and not is_file(each)]
    asked = set(short_names(words))
    if unknown := asked - {*CLASSIC, "all"}:
        raise Refusal(
            f"The gng task has no model {min(unknown)}. Choose from m1 to m4, all, or a .py file."
        )
    classic = [str(path) for name, path in CLASSIC.items() if asked & {name, "all"}]
    return [*classic, *(each for each in given if each not in words)]


def short_names(names: Sequence[str]) -> list[str]:
    return [name.strip().lower().removeprefix("gng_") for name in names]
