"""What `cuewave fit gem`, `recover gem` and `power gem` take, run and print."""

from dataclasses import replace

from cuewave.analysis.contract import SAMPLING_OPTIONS, Analysis, Request
from cuewave.analysis.gem_fit.learning_report import fit_gem
from cuewave.analysis.gem_fit.models import MIXED, MIXED_MODELS, MODELS
from cuewave.analysis.gem_fit.recovery import recover_gem
from cuewave.analysis.predictors.reading import read_predictors
from cuewave.analysis.results import Results
from cuewave.analysis.trials import Trials, gem_trials
from cuewave.errors import Refusal


def _check(request: Request) -> None:
    if set(request.models) & set(MIXED_MODELS):
        if len(request.models) > 1:
            raise Refusal("The mixed model has tables of its own. Fit it in a separate run.")
        if request.outcomes:
            raise Refusal("--outcomes is for M0 to M5. A mixed model has no values to learn.")
    elif request.predictors:
        raise Refusal(
            "M0 to M5 fit each person alone, so they take no --predictor. Add --model mixed."
        )
    elif request.sampling:
        option = min(request.sampling, key=SAMPLING_OPTIONS.index).replace("_", "-")
        raise Refusal(f"--{option} is for sampled models, and M0 to M5 are optimised.")


def _fit(trials: Trials, request: Request) -> Results:
    models, seed, progress = request.models or list(MODELS), request.seed, request.progress
    if models[0] in MIXED_MODELS:
        # The sampler is slow to import, and the other models do without it.
        from cuewave.analysis.gem_fit.mixed_report import fit_mixed
        from cuewave.analysis.nuts import Budget

        budget = Budget(**request.sampling)
        results = fit_mixed(
            trials,
            model=models[0],
            predictors=read_predictors(request.predictors, trials, request.tables),
            save_draws=not request.no_draws,
            budget=budget,
            seed=seed,
            progress=progress,
        )
    else:
        outcomes = request.outcomes or "binary"
        results = fit_gem(trials, models=models, outcomes=outcomes, seed=seed, progress=progress)
    shown = {
        "group": ["session", "model", "parameter", "mean", "sd", "lower", "upper", "ess", "r_hat"],
        "contrasts": ["session", "parameter", "mean", "lower", "upper"],
        "effects": [
            "session",
            "parameter",
            "predictor",
            "level",
            "mean",
            "lower",
            "upper",
            "clear",
        ],
        "learning-bias": ["session", "model", "quantity", "mean", "lower", "upper"],
    }
    if len(models) > 1:
        shown["comparison"] = ["session", "model", "median_aic", "frequency"]
    return replace(results, shown=shown)


def _recover(design: Trials, request: Request) -> Results:
    return recover_gem(
        design,
        truth=request.fit,
        models=request.models,
        outcomes=request.outcomes,
        people=request.participants,
        repeats=request.repeats,
        seed=request.seed,
        progress=request.progress,
    )


def _power(design: Trials, request: Request) -> Results:
    from cuewave.analysis.gem_fit.power import power_gem
    from cuewave.analysis.nuts import Budget

    return power_gem(
        design,
        request.plan,
        truth=request.fit,
        outcomes=request.outcomes,
        budget=Budget(**request.sampling),
        seed=request.seed,
        progress=request.progress,
    )


def _check_power(request: Request) -> None:
    from cuewave.analysis.gem_fit.power import tested

    if set(request.models) - {MIXED}:
        raise Refusal("The gem task's power is that of --model mixed, which takes predictors.")
    tested(request.plan.parameter)


FIT = Analysis(
    _fit,
    gem_trials,
    options=["predictors", "outcomes", "no_draws", *SAMPLING_OPTIONS],
    models=list(MODELS),
    other_models=MIXED_MODELS,
    check=_check,
    needs_fit_extra=True,
)
RECOVER = replace(
    FIT, run=_recover, options=["fit", "outcomes", *SAMPLING_OPTIONS], other_models=[]
)
POWER = replace(RECOVER, run=_power, other_models=MIXED_MODELS, check=_check_power)
