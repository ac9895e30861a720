"""The old name of `doubts`, until its importers have moved."""

from cuewave.conduct.payments.doubts import *  # noqa: F403
