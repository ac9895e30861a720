"""The libraries that only some analyses need."""

from importlib.util import find_spec

from cuewave.errors import Refusal


def require_fit_extra() -> None:
    if not all(map(find_spec, ["numba", "nutpie", "h5netcdf"])):
        raise Refusal(f"Fitting needs the fit extra: {_how_to_install('fit')}")


def require_models_extra() -> None:
    if not find_spec("jax"):
        raise Refusal(
            "Model files and the classic task's models need the models extra: "
            + _how_to_install("fit,models")
        )


def _how_to_install(extras: str) -> str:
    return (
        f"in a clone, run pip install '.[{extras}]'. If you installed a wheel, put its file's name "
        "in place of the dot."
    )
