from pathlib import Path

from cuewave.core.resources import STATIC
from cuewave.parts.gem.lottery import LotteryResult
from cuewave.parts.gem.part import GemTask
from cuewave.parts.gem.scoring import GEM_TRIALS
from cuewave.parts.task import Task

TASK = Task(
    "gem",
    parts=(GemTask, LotteryResult),
    trials=GEM_TRIALS,
    presets=Path(__file__).with_name("presets"),
    demos=Path(__file__).with_name("demos"),
    locales=Path(__file__).with_name("locales"),
    browser=(STATIC / "gem.js", STATIC / "gem.css"),
    report="cuewave.analysis.gem_report.report:REPORT",
    fit="cuewave.analysis.gem_fit.command:FIT",
    recover="cuewave.analysis.gem_fit.command:RECOVER",
    power="cuewave.analysis.gem_fit.command:POWER",
    title="the gem game",
    summary="Learn which gems to collect, for money today or more money later.",
    position=2,
)
