"""The libraries that only some analyses need."""

from importlib.util import find_spec

from cuewave.errors import Refusal


def require_fit_extra() -> None:
    if not all(map(find_spec, ["numba", "nutpie", "h5netcdf"])):
        raise Refusal("Fitting needs the fit extra: in a clone, run pip install '.[fit]'.")


def require_models_extra() -> None:
    if not find_spec("jax"):
        raise Refusal(
            "Model files and the classic task's models need the models extra: in a clone, run "
            "pip install '.[fit,models]'."
        )
