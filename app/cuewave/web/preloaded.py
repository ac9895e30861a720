"""Imported by the process from which long work is forked, so that each job starts ready."""

import cuewave.web.app  # noqa: F401
from cuewave.conduct.lab import load_ahead

load_ahead()
