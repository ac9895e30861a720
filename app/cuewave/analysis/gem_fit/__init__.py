"""The gem paper's models. This package needs the `fit` extra."""

from cuewave.analysis.gem_fit.learning_report import fit_gem
from cuewave.analysis.gem_fit.recovery import recover_gem

__all__ = ["fit_gem", "recover_gem"]
