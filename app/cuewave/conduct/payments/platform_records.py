"""The old name of `records`, until its importers have moved."""

from cuewave.conduct.payments.records import *  # noqa: F403
