from pathlib import Path

from cuewave.parts.robot.part import Robot
from cuewave.parts.robot.scoring import ROBOT_TRIALS
from cuewave.parts.task import Task

TASK = Task(
    "robot",
    parts=(Robot,),
    trials=ROBOT_TRIALS,
    presets=Path(__file__).with_name("presets"),
    demos=Path(__file__).with_name("demos"),
    title="the robot factory",
    summary="Learn which robots to repair, to win points or to avoid losing them.",
    position=1,
)
