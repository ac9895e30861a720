"""Finds a task's report, fit or recovery, and holds what was asked against what it takes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from typing import Any, Literal

from cuewave.analysis.contract import SAMPLING_OPTIONS, Analysis, Request
from cuewave.analysis.page import listed
from cuewave.analysis.results import Results
from cuewave.analysis.trials import REHEARSAL_WARNING, exported_trials
from cuewave.errors import NotFound, Refusal
from cuewave.parts.registry import tasks

Kind = Literal["report", "fit", "recover"]
_ALWAYS_TAKEN = ("seed", "session", "participants", "repeats")


class TaskAnalysis:
    def __init__(self, task: str, kind: Kind) -> None:
        if task not in tasks():
            raise NotFound(f'There is no {kind} for "{task}". Choose from {", ".join(tasks())}.')
        try:
            declared: Analysis = tasks()[task].load(kind)
        except ModuleNotFoundError:
            if kind != "report":
                _require_fit_extra()
            raise
        if declared.needs_fit_extra:
            _require_fit_extra()
        if (table := tasks()[task].trials) is None:
            raise Refusal(f"The {task} task has no table of trials to analyse.")
        self.task, self.declared, self.run = task, declared, declared.run
        self.read = declared.read or partial(exported_trials, table)
        self.trials_table = table.name
        self.tables = [table.name, *declared.tables]
        self._kind: Kind = kind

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
                raise Refusal(f"The {self.task} task's {self._kind} takes no {option}.")
            raise Refusal(f"{option} is for the {listed(takers)} task{'s' * (len(takers) > 1)}.")

    def _takes(self, option: str) -> bool:
        return option in self.declared.options or option in self.declared.tables

    def _models_named(self, given: Sequence[str]) -> list[str]:
        """From names in any case, which may be joined by commas."""
        choices = [*self.declared.models, *self.declared.other_models]
        known = {name.lower(): [name] for name in choices} | {"all": list(self.declared.models)}
        names = [name.strip() for each in given for name in each.split(",")]
        for name in names:
            if not choices or name.lower() not in known:
                advice = f"Choose from {', '.join(choices)}, or all" if choices else "Omit --model"
                raise Refusal(f"The {self.task} task has no model {name}. {advice}.")
        return sorted({model for name in names for model in known[name.lower()]}, key=choices.index)

    def _tasks_that_take(self, option: str) -> list[str]:
        takers = []
        for task in tasks():
            with suppress(Refusal, ImportError):
                if TaskAnalysis(task, self._kind)._takes(option):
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


def _require_fit_extra() -> None:
    if not all(map(find_spec, ["numba", "nutpie", "h5netcdf"])):
        raise Refusal("Fitting needs the fit extra: in a clone, run pip install '.[fit]'.")
