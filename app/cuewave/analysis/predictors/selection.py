"""Which value of each predictor goes with which fit, and who is left out for lacking one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from cuewave.analysis.page import listed
from cuewave.analysis.predictors.coding import Coding, name_some
from cuewave.analysis.trials import Trials, counted
from cuewave.errors import Refusal

LASTING = 0
"""The session of a value that belongs to the person, whatever the day."""
Codings = Mapping[int, Coding]
"""By session. A joint fit has one, under its first session."""


@dataclass(frozen=True)
class Predictor:
    name: str
    rows: pd.DataFrame
    """`subject`, `session` and `value`, which is text if the predictor has levels."""
    origin: str
    reference: str | None = None
    warnings: tuple[str, ...] = ()

    def session_for(self, session: int) -> int:
        """That session if anyone was measured in it, else the last before it, else the first."""
        measured = set(self.rows["session"])
        return int(max((each for each in measured if each <= session), default=min(measured)))

    def values(self, session: int) -> pd.Series:
        rows = self.rows[self.rows["session"] == self.session_for(session)]
        return rows.set_index("subject")["value"]

    def note(self, session: int) -> str:
        used = self.session_for(session)
        when = "" if used == LASTING else f", as measured in session {used}"
        return f"{self.name} is from {self.origin}{when}."


@dataclass(frozen=True)
class Predictors:
    each: tuple[Predictor, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.each)

    def coding(self, subjects: Sequence[str], session: int) -> Coding:
        """Of those among `subjects` who have every predictor. Nothing is ever filled in."""
        values = pd.DataFrame({p.name: p.values(session) for p in self.each}).reindex(
            list(subjects)
        )
        lacks = values.isna()
        complete = values[~lacks.any(axis=1)]
        if not len(complete):
            raise Refusal(f"Nobody has all of {listed(values.columns)}.")
        references = {p.name: p.reference for p in self.each if p.reference is not None}
        coding = Coding.of(complete, references)
        return replace(
            coding,
            missing=tuple(
                (who, name) for name in lacks.columns for who in lacks.index[lacks[name]]
            ),
            notes=tuple(p.note(session) for p in self.each),
            warnings=(*(w for p in self.each for w in p.warnings), *coding.warnings),
        )

    def applied(self, trials: Trials, *, joint: bool = False) -> tuple[Trials, Codings]:
        """The trials of those who have every predictor, with an account of the rest.

        A joint fit takes each score from its first session, so that an effect is between people.
        """
        frame, names = trials.frame, trials.sessions
        fits = [list(names)] if joint else [[session] for session in names]
        kept = pd.Series(True, frame.index)
        codings, left_out, warnings = {}, [], list[str]()
        for sessions in fits:
            rows = frame["session"].isin(sessions)
            when = f"{names[sessions[0]]}: " if len(fits) > 1 else ""
            try:
                coding = self.coding(sorted(frame["subject"][rows].unique()), sessions[0])
            except Refusal as refusal:
                raise Refusal(f"{when}{refusal}") from None
            codings[sessions[0]] = coding
            kept &= ~rows | frame["subject"].isin(coding.subjects)
            for session in sessions if joint else ():
                there = frame["subject"][kept & (frame["session"] == session)]
                coding.check_seen(list(there.unique()), names[session])
            warnings += coding.warnings
            for predictor in self.each:
                if lacking := [who for who, name in coding.missing if name == predictor.name]:
                    left_out.append(
                        f"{when}Left out for having no {predictor.name}: "
                        f"{counted(len(lacking), 'person')} ({name_some(lacking)})."
                    )
        return replace(
            trials,
            frame=frame if kept.all() else frame[kept].reset_index(drop=True),
            warnings=(*trials.warnings, *warnings),
            left_out=(*trials.left_out, *left_out),
        ), codings


def coding_tables(codings: Codings) -> dict[str, pd.DataFrame]:
    """predictors.csv and missing-predictors.csv, where they have rows."""
    terms = [
        {"session": session} | row
        for session, coding in codings.items()
        for row in coding.terms.to_dict("records")
    ]
    missing = [(session, *pair) for session, coding in codings.items() for pair in coding.missing]
    tables = {
        "predictors": pd.DataFrame(terms),
        "missing-predictors": pd.DataFrame(missing, columns=["session", "subject", "predictor"]),
    }
    return {name: table for name, table in tables.items() if len(table)}
