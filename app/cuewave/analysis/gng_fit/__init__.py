"""The classic go/no-go task, and hBayesDM's models of it. Needs the `fit` and `models` extras."""

from cuewave.analysis.gng_fit.fitting import fit_gng, recover_gng
from cuewave.analysis.gng_fit.trial_file import gng_trials

__all__ = ["fit_gng", "gng_trials", "recover_gng"]
