"""The gem paper's descriptive analyses."""

from cuewave.analysis.gem_report.choices import gem_measures
from cuewave.analysis.gem_report.report import gem_report

__all__ = ["gem_measures", "gem_report"]
