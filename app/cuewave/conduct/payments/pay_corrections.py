"""The old name of `corrections`, until its importers have moved."""

from cuewave.conduct.payments.corrections import *  # noqa: F403
