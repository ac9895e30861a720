"""Finds a task's report, fit, recovery or power, and holds what was asked against what it takes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

from cuewave.analysis.analysed import analysed_tasks
from cuewave.analysis.contract import SAMPLING_OPTIONS, Analysis, Request
from cuewave.analysis.extras import require_fit_extra
from cuewave.analysis.page import listed
from cuewave.analysis.results import Results
from cuewave.analysis.trials import REHEARSAL_WARNING, exported_trials
from cuewave.errors import NotFound, Refusal

Kind = Literal["report", "fit", "recover", "power"]
_ALWAYS_TAKEN = ("seed", "session", "participants", "repeats", "plan")


class TaskAnalysis:
    def __init__(self, task: str, kind: Kind) -> None:
        tasks = analysed_tasks()
        if task not in tasks:
            able = ", ".join(name for name in tasks if getattr(tasks[name], kind))
            raise NotFound(f'There is no {kind} for "{task}". Choose from {able}.')
        try:
            declared: Analysis = tasks[task].load(kind)
        except ModuleNotFoundError:
            if kind != "report":
                require_fit_extra()
            raise
        if declared.needs_fit_extra:
            require_fit_extra()
        table = tasks[task].trials
        read = declared.read or (partial(exported_trials, table) if table else None)
        if read is None:
            raise Refusal(f"The {task} task has no table of trials to analyse.")
        self.task, self.declared, self.run = task, declared, declared.run
        self.read = read
        self.trials_table = table.name if table else ""
        """Empty for a task that no study runs."""
        self.tables = [self.trials_table, *declared.tables]
        self.kind: Kind = kind

    def request(self, models: Sequence[str] = (), **options: Any) -> Request:
        """From a command's options, as the command line gave them."""
        named = self._models_named(models)
        self.refuse_untaken({name: options[name] for name in options if name not in _ALWAYS_TAKEN})
        sampling = {name: options.pop(name, None) for name in SAMPLING_OPTIONS}
        given: Any = {name: value for name, value in sampling.items() if value is not None}
        request = Request(models=named, sampling=given, **options)
        self.declared.check(request)
        return request

    def refuse_untaken(self, options: Mapping[str, object]) -> None:
        """An option that would do nothing is a misunderstanding."""
        for name, value in options.items():
            if value is None or value is False or value == () or self._takes(name):
                continue
            option, takers = f"--{name.replace('_', '-')}", self._tasks_that_take(name)
            if not takers:
                raise Refusal(f"The {self.task} task's {self.kind} takes no {option}.")
            raise Refusal(f"{option} is for the {listed(takers)} task{'s' * (len(takers) > 1)}.")

    def _takes(self, option: str) -> bool:
        return option in self.declared.options or option in self.declared.tables

    def _models_named(self, given: Sequence[str]) -> list[str]:
        """From names in any case, which may be joined by commas."""
        choices = [*self.declared.models, *self.declared.other_models]
        known = {name.lower(): [name] for name in choices} | {"all": list(self.declared.models)}
        split = ([each] if Path(each).is_file() else each.split(",") for each in given)
        names = [name.strip() for each in split for name in each]
        files = [n for n in names if self.declared.model_files and n.lower().endswith(".py")]
        names = list(self.declared.spelled([name for name in names if name not in files]))
        for name in names:
            if not choices or name.lower() not in known:
                advice = f"Choose from {', '.join(choices)}, or all" if choices else "Omit --model"
                advice += ", or give a .py file" * self.declared.model_files
                raise Refusal(f"The {self.task} task has no model {name}. {advice}.")
        chosen = {model for name in names for model in known[name.lower()]}
        return [*sorted(chosen, key=choices.index), *files]

    def _tasks_that_take(self, option: str) -> list[str]:
        takers = []
        for task in analysed_tasks():
            with suppress(Refusal, ImportError):
                if TaskAnalysis(task, self.kind)._takes(option):
                    takers.append(task)
        return takers


def report_of(task: str, tables: Mapping[str, bytes], *, rehearsal: bool = False) -> Results:
    """`tables` holds CSV exports by name."""
    report, others = TaskAnalysis(task, "report"), dict(tables)
    if report.trials_table not in tables:
        raise Refusal(f"There are no {task} trials to report on yet.")
    results = report.run(report.read(others.pop(report.trials_table)), Request(tables=others))
    if rehearsal:
        results.page.warnings.insert(0, REHEARSAL_WARNING)
    return results
