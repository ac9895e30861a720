"""What `cuewave fit robot`, `recover robot` and `power robot` take, run and print."""

from dataclasses import replace

from cuewave.analysis.contract import SAMPLING_OPTIONS, Analysis, Request
from cuewave.analysis.nuts import Budget
from cuewave.analysis.predictors.reading import read_predictors
from cuewave.analysis.results import Results
from cuewave.analysis.robot_fit.choosing import CLASSIC_IN_FULL, models_named, unambiguous
from cuewave.analysis.robot_fit.comparing import compare_fits
from cuewave.analysis.robot_fit.fitting import fit_robot
from cuewave.analysis.robot_fit.models import MODELS
from cuewave.analysis.robot_fit.power import one_model, power_robot, tested
from cuewave.analysis.robot_fit.recovery import recover_robot
from cuewave.analysis.trials import Trials, robot_trials

_DEFAULT_MODELS = ["M7"]


def _fit(trials: Trials, request: Request) -> Results:
    results = fit_robot(
        trials,
        models=request.models or _DEFAULT_MODELS,
        predictors=read_predictors(request.predictors, trials, request.tables),
        joint=request.joint,
        reliability=request.reliability,
        save_draws=not request.no_draws,
        log_likelihood=request.log_likelihood,
        budget=Budget(**request.sampling),
        seed=request.seed,
        progress=request.progress,
    )
    which = ["session", *["model"] * (len(request.models) > 1), "parameter"]
    shown = {
        "group": ["session", "model", "parameter", "mean", "sd", "lower", "upper", "ess", "r_hat"],
        "effects": [*which, "predictor", "level", "mean", "lower", "upper", "clear"],
        "comparison": ["session", "model", "loo_deviance", "difference", "difference_se"],
        "reliability": ["kind", "sessions", "parameter", "rho", "icc", "correlation"],
    }
    if len(request.models) < 2:
        del shown["comparison"]
    return replace(results, shown=shown)


def _recover(design: Trials, request: Request) -> Results:
    return recover_robot(
        design,
        truth=request.fit,
        session=request.session,
        models=request.models or _DEFAULT_MODELS,
        people=request.participants,
        repeats=request.repeats,
        budget=Budget(**request.sampling),
        seed=request.seed,
        progress=request.progress,
    )


def _power(design: Trials, request: Request) -> Results:
    return power_robot(
        design,
        request.plan,
        model=one_model(request.models or _DEFAULT_MODELS),
        truth=request.fit,
        session=request.session,
        budget=Budget(**request.sampling),
        seed=request.seed,
        progress=request.progress,
    )


def _check_power(request: Request) -> None:
    tested(one_model(request.models or _DEFAULT_MODELS), request.plan.parameter)


def _check(request: Request) -> None:
    models_named(request.models or _DEFAULT_MODELS)


FIT = Analysis(
    _fit,
    robot_trials,
    options=["predictors", "joint", "reliability", "no_draws", "log_likelihood", *SAMPLING_OPTIONS],
    models=list(MODELS),
    other_models=list(CLASSIC_IN_FULL),
    model_files=True,
    spelled=unambiguous,
    check=_check,
    needs_fit_extra=True,
    compare=compare_fits,
)
RECOVER = replace(FIT, run=_recover, options=["fit", *SAMPLING_OPTIONS])
POWER = replace(RECOVER, run=_power, check=_check_power)
