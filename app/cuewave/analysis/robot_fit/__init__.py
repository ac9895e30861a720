"""The hierarchical learning models of the robot task. Needs the `fit` extra."""

from cuewave.analysis.robot_fit.comparing import compare_fits
from cuewave.analysis.robot_fit.fitting import RobotFits, fit_robot
from cuewave.analysis.robot_fit.recovery import recover_robot

__all__ = ["RobotFits", "compare_fits", "fit_robot", "recover_robot"]
