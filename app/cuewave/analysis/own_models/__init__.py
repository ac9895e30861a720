"""What a lab's model file imports, and `load_model`. Needs the `models` extra."""

from jax.nn import sigmoid as logistic
from jax.numpy import exp, log, maximum, minimum, sqrt, tanh, where

from cuewave.analysis.own_models.model import load_model
from cuewave.analysis.own_models.parameters import HalfCauchy, HalfNormal, HalfT, Normal, Parameter

__all__ = [
    "HalfCauchy",
    "HalfNormal",
    "HalfT",
    "Normal",
    "Parameter",
    "exp",
    "load_model",
    "log",
    "logistic",
    "maximum",
    "minimum",
    "sqrt",
    "tanh",
    "where",
]
