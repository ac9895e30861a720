from pathlib import Path

from cuewave.parts.task import Task
from cuewave_parity.part import PARITY_TRIALS, Parity

HERE = Path(__file__).parent

TASK = Task(
    "parity",
    parts=(Parity,),
    trials=PARITY_TRIALS,
    presets=HERE / "presets",
    browser=(HERE / "static/parity.js", HERE / "static/parity.css"),
    report="cuewave_parity.report:REPORT",
)
