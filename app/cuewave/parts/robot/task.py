from pathlib import Path

from cuewave.core.resources import STATIC
from cuewave.parts.robot.part import Robot
from cuewave.parts.robot.scoring import ROBOT_TRIALS
from cuewave.parts.task import Task

TASK = Task(
    "robot",
    parts=(Robot,),
    trials=ROBOT_TRIALS,
    presets=Path(__file__).with_name("presets"),
    demos=Path(__file__).with_name("demos"),
    locales=Path(__file__).with_name("locales"),
    browser=(STATIC / "robot.js", STATIC / "robot.css"),
    importer="cuewave.parts.robot.importer:read_published",
    report="cuewave.analysis.robot_report.report:REPORT",
    fit="cuewave.analysis.robot_fit.command:FIT",
    recover="cuewave.analysis.robot_fit.command:RECOVER",
    power="cuewave.analysis.robot_fit.command:POWER",
    title="the robot factory",
    summary="Learn which robots to repair, to win points or to avoid losing them.",
    position=1,
)
