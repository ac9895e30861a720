"""The tasks that the analysis commands take."""

from cuewave.parts.registry import tasks
from cuewave.parts.task import Task

# No study runs it, so it has no parts, and its trials come from files.
_CLASSIC = Task(
    "gng",
    parts=(),
    fit="cuewave.analysis.gng_fit.command:FIT",
    recover="cuewave.analysis.gng_fit.command:RECOVER",
    power="cuewave.analysis.gng_fit.command:POWER",
)


def analysed_tasks() -> dict[str, Task]:
    return tasks() | {_CLASSIC.name: tasks().get(_CLASSIC.name, _CLASSIC)}
