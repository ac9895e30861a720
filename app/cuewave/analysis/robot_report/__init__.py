"""The robot paper's descriptive analyses."""

from cuewave.analysis.robot_report.measures import robot_measures
from cuewave.analysis.robot_report.report import robot_report

__all__ = ["robot_measures", "robot_report"]
