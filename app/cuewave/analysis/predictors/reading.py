"""Finds each predictor that was asked for: in a study, its surveys, or a file about people."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from cuewave.analysis.companions import Sources
from cuewave.analysis.exclusions import SUBJECT_ALIASES
from cuewave.analysis.predictors.effects import SESSION
from cuewave.analysis.predictors.selection import LASTING, Predictor, Predictors
from cuewave.analysis.questionnaires import is_surveys, scores_in
from cuewave.analysis.trials import Trials
from cuewave.core.csvfile import Sheet, Source, plain_name, read_table
from cuewave.core.formulas import NUMBER
from cuewave.core.headings import letters
from cuewave.core.identifiers import one_spelling
from cuewave.errors import Refusal
from cuewave.parts.trial_file import MAX_SESSION

MAX_PREDICTORS = 20
STUDY_TABLES = ("participants", "sessions")
# As R, SPSS, Excel, Prolific and people write it. "None" may well be a level, such as of a drug.
_MISSING = {"", "na", "nan", "null", "missing", "dataexpired", "consentrevoked"}
_ALWAYS_LEVELS = ("group", "cell", "condition", "site")
_MOST_CODES, _MOST_NAMED = 5, 20


@dataclass(frozen=True)
class _Table:
    sheet: Sheet
    """Only the rows that stand, of people who are analysed."""
    who: pd.DataFrame
    """By line: `subject`, and `session` or LASTING."""
    name: str
    """For a report, which should not hold a path."""
    of_labels: bool = False


def read_predictors(
    names: str | Sequence[str], trials: Trials, tables: Mapping[str, Sources]
) -> Predictors:
    """Each name may be NAME=LEVEL, to choose the reference level.

    `tables` may hold `people` and `surveys`, which go before a study's `participants` and
    `sessions`. Any of them has a row for each person or, with `session`, for each session.
    """
    asked = _asked([names] if isinstance(names, str) else names)
    if not asked:
        return Predictors()
    places = [
        [table for kind in kinds for table in _read(kind, tables.get(kind), trials, list(asked))]
        for kinds in (("people", "surveys"), *zip(STUDY_TABLES))
    ]
    return Predictors(tuple(_find(name, level, places) for name, level in asked.items()))


def given_predictors(
    predictors: str | Sequence[str] | Predictors, people: Sources, trials: Trials
) -> Predictors:
    """From the arguments of a fit that is called in Python."""
    if isinstance(predictors, Predictors):
        return predictors
    if people is not None and not predictors:
        raise Refusal("`people` needs `predictors`, to say which of its columns to use.")
    return read_predictors(predictors, trials, {"people": people})


def with_factors(participants: bytes, factors: Sequence[str]) -> pd.DataFrame:
    """A study's table, with a column for each counterbalancing factor in its `cell`."""
    table = read_table(participants, ["subject", "cell"]).frame.astype(object)
    levels = table["cell"].fillna("").str.split("/", expand=True)
    levels = levels.reindex(columns=range(len(factors)))
    return table.assign(**{plain_name(f): levels[at] for at, f in enumerate(factors)})


def _asked(names: Sequence[str]) -> dict[str, str | None]:
    asked: dict[str, str | None] = {}
    for given in dict.fromkeys(names):
        name, _, level = (part.strip() for part in given.partition("="))
        if letters(name) in (SESSION, "day"):
            raise Refusal(f"For change over sessions, use --joint in place of --predictor {name}.")
        if letters(name) in ("", "subject"):
            raise Refusal(f"{given!r} can't be a predictor. Name a group, a score or a column.")
        if letters(name) in map(letters, asked):
            raise Refusal(f"The predictor {name} is given twice.")
        asked[name] = level or None
    if len(asked) > MAX_PREDICTORS:
        raise Refusal(f"A fit takes at most {MAX_PREDICTORS} predictors, not {len(asked)}.")
    return asked


def _read(kind: str, sources: Sources, trials: Trials, asked: list[str]) -> Iterator[_Table]:
    aliases = {plain_name(name): [name] for name in asked} | {"subject": SUBJECT_ALIASES}
    for source in [sources] if isinstance(sources, Source) else sources or ():
        is_file = isinstance(source, Path | str)
        name = Path(str(source)).name if is_file else f"the {kind} table"
        title = None if is_file else name.capitalize()
        sheet = read_table(source, ["subject"], aliases=aliases, name=title)
        subjects = trials.spelled_as_here(sheet.text("subject", blank=True).fillna(""))
        analysed = subjects.isin(trials.frame["subject"].unique())
        if not analysed.any():
            theirs = f"has IDs such as {subjects.iloc[0]!r}" if len(subjects) else "has no rows"
            raise Refusal(
                f"{sheet.name} has nobody who is analysed. It {theirs}, and the trials have IDs "
                f"such as {trials.frame['subject'].iloc[0]!r}."
            )
        sheet = sheet.only(analysed)
        session = sheet.integers("session", 1, MAX_SESSION) if "session" in sheet else LASTING
        who = pd.DataFrame({"subject": subjects[analysed], "session": session})
        if "sitting" in sheet:
            sitting = sheet.integers("sitting")
            stands = sitting == sitting.groupby([who["subject"], who["session"]]).transform("max")
            if "excluded" in sheet and "excluded" not in trials.included:
                stands &= sheet.flags("excluded") == 0
            sheet, who = sheet.only(stands), who[stands]
        yield _Table(sheet, who, name, of_labels=kind == "participants")


def _find(name: str, reference: str | None, places: Sequence[Sequence[_Table]]) -> Predictor:
    known: list[str] = []
    for tables in places:
        found = []
        for table in (each for given in tables for each in _with_scores(given, name)):
            columns = {letters(column): str(column) for column in table.sheet.frame}
            known += columns.values()
            if column := columns.get(letters(name)) or columns.get(f"{letters(name)}total"):
                found.append((table, column))
        if found:
            return _predictor(name, reference, found)
    if not known:
        raise Refusal(
            f"Trial files have no {name}. Give a table that has it with --people, or "
            "questionnaire answers with --surveys."
        )
    others = [column for column in dict.fromkeys(known) if column not in ("subject", "session")]
    if "," in name:
        advice = "For several, repeat --predictor."
    elif near := get_close_matches(plain_name(name), others, 5):
        advice = f"Did you mean {' or '.join(near)}?"
    else:
        more = " and others" * (len(others) > _MOST_NAMED)
        advice = f"The tables have: {', '.join(others[:_MOST_NAMED]) or 'no columns'}{more}."
    raise Refusal(f"There is no predictor {name}. {advice}")


def _with_scores(table: _Table, name: str) -> Iterator[_Table]:
    """The table or, if it is of answers and has no such column, its scales' scores."""
    if plain_name(name) in table.sheet or not is_surveys(table.sheet) or table.who.empty:
        yield table
        return
    scores = scores_in(table.sheet, table.who)
    sheet = read_table(scores, ["subject", "session"], name=f"The scores of {table.sheet.name}")
    yield replace(
        table, sheet=sheet, who=scores[["subject", "session"]].set_axis(sheet.frame.index)
    )


def _predictor(name: str, reference: str | None, found: list[tuple[_Table, str]]) -> Predictor:
    sheets = [(table.sheet.only(_given(table.sheet, column)), column) for table, column in found]
    cells = pd.concat([sheet.text(column) for sheet, column in sheets], keys=range(len(sheets)))
    origin = " and ".join(dict.fromkeys(table.name for table, _ in found))
    if cells.empty:
        raise Refusal(f"Nobody who is analysed has a value of {name} in {origin}.")
    table, column = found[0]
    labels = column in _ALWAYS_LEVELS or (table.of_labels and not column.startswith("true_"))
    numeric = cells.map(lambda cell: bool(NUMBER.fullmatch(cell.replace("−", "-"))))
    warnings = []
    if numeric.all() or (numeric.mean() > 0.5 and not labels and reference is None):
        values = pd.concat([s.numbers(c, -1e100, 1e100, blank=True) for s, c in sheets])
        distinct = values.dropna().unique()
        if labels or reference is not None or len(distinct) == 2:
            values = values.map("{:.12g}".format, na_action="ignore")
            with suppress(ValueError):
                reference = reference and f"{float(reference):.12g}"
        elif 2 < len(distinct) <= _MOST_CODES and set(distinct) <= set(range(_MOST_CODES + 1)):
            warnings.append(
                f"{name} is taken as a number. If its values stand for groups, name the one to "
                f"compare with: --predictor {name}={distinct.min():g}."
            )
    else:
        values = cells.map(one_spelling(cells.unique()))
    who = pd.concat([table.who for table, _ in found], keys=range(len(found))).loc[cells.index]
    rows = who.assign(value=values.to_numpy()).dropna().drop_duplicates()
    if 0 < (rows["session"] == LASTING).sum() < len(rows):
        raise Refusal(f"{name} is given by session in one file and not in another. Keep one.")
    for place, line in rows.index[rows.duplicated(["subject", "session"])][:1]:
        sheets[place][0].refuse(
            line,
            f"{rows['subject'][place, line]} already has another {name}. Give one row for each "
            "person or, with a session column, for each of their sessions",
        )
    return Predictor(name, rows.reset_index(drop=True), origin, reference, tuple(warnings))


def _given(sheet: Sheet, column: str) -> "pd.Series[bool]":
    """Whether each cell has a value that stands: a rule may have dropped the part that gave it."""
    given = ~sheet.text(column, blank=True).fillna("").map(letters).isin(_MISSING)
    if "dropped_parts" in sheet:
        parts = sheet.text("dropped_parts", blank=True).fillna("").str.split(";")
        starts = parts.map(lambda each: tuple(f"{plain_name(part)}_" for part in each))
        given &= ~starts.map(column.startswith).astype(bool)
    return given
