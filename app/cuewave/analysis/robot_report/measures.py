"""The robot paper's five measures, and the statistics built on them."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from cuewave.analysis.resampling import Resampler, Values, p_of, ratio
from cuewave.analysis.trials import SESSION, Trials, in_second_half
from cuewave.parts.robot.trial_file import ROBOT_TYPES

MEASURES = {
    "accuracy": "Accuracy",
    "go_bias": "Go bias",
    "valence_bias": "Valence bias",
    "pavlovian_bias": "Pavlovian bias",
    "feedback_sensitivity": "Feedback sensitivity",
}
CHANCE = {name: 0.5 if name == "accuracy" else 0.0 for name in MEASURES}
_MOST_SETS_COMPARED = 24
BANDS = ("below 60%", "60% to below 90%", "90% or more")


def robot_measures(trials: Trials) -> pd.DataFrame:
    """A row for each subject and session, as proportions."""
    return _measures(trials.frame, SESSION)


def _measures(frame: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    # The feedback of an invalid trial was still seen, so it counts as the one before the next.
    before = frame.groupby([*SESSION, "stimulus"])[["sham", "exposure"]].shift()
    sham_before = before["sham"].where(before["exposure"] == frame["exposure"] - 1)
    go, win = frame["correct"] == 1, frame["valence"] == "win"
    contrasts = {
        "go_bias": (go, ~go),
        "valence_bias": (win, ~win),
        "pavlovian_bias": (go == win, go != win),
        "feedback_sensitivity": (sham_before == 0, sham_before == 1),
    }
    accuracy = frame["accuracy"].where(frame["valid"] == 1)
    cells = {"accuracy": accuracy}
    for name, (plus, minus) in contrasts.items():
        cells |= {f"{name}+": accuracy.where(plus), f"{name}-": accuracy.where(minus)}
    means = pd.DataFrame(cells).groupby([frame[key] for key in by]).mean()
    differences = {name: means[f"{name}+"] - means[f"{name}-"] for name in contrasts}
    return means[["accuracy"]].assign(**differences).reset_index()


def by_session(values: pd.DataFrame, measure: str) -> pd.DataFrame:
    """A row for each person, and a column for each session."""
    return values.pivot(index="subject", columns="session", values=measure)


def within_sessions(measures: pd.DataFrame, resampler: Resampler) -> pd.DataFrame:
    return pd.DataFrame(
        {"measure": name, "session": session}
        | resampler.median_test(people[name].to_numpy(), CHANCE[name])
        for name in MEASURES
        for session, people in measures.groupby("session")
    )


def between_sessions(
    values: pd.DataFrame, measures: Iterable[str], resampler: Resampler
) -> pd.DataFrame:
    """The second session less the first."""
    return pd.DataFrame(
        {"measure": name} | test
        for name in measures
        for test in resampler.paired_tests(by_session(values, name))
    )


def bands(scored: pd.DataFrame) -> pd.DataFrame:
    """How many people reach each band of accuracy, by trial type and session."""
    accuracy = scored.groupby(["robot", "session", "subject"])["accuracy"].mean()
    band = pd.cut(accuracy, [0, 0.6, 0.9, np.inf], right=False, labels=BANDS).rename("band")
    counts = band.reset_index().groupby(["robot", "session", "band"], observed=False).size()
    totals = counts.groupby(["robot", "session"]).transform("sum")
    return pd.DataFrame({"people": counts, "share": counts / totals}).reset_index()


def band_tests(counts: pd.DataFrame) -> pd.DataFrame:
    """Pearson's test of band by session, without correction, on the bands that anyone is in."""
    rows = []
    for robot in ROBOT_TYPES:
        own = counts[counts["robot"] == robot]
        table = own.pivot(index="band", columns="session", values="people")
        observed = table.loc[table.any(axis=1), table.any(axis=0)].to_numpy(float)
        if min(observed.shape) < 2:
            rows.append((robot, np.nan, 0, np.nan, np.nan))
            continue
        expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
        chi_squared = ((observed - expected) ** 2 / expected).sum()
        df = (observed.shape[0] - 1) * (observed.shape[1] - 1)
        rows.append((robot, chi_squared, df, special.chdtrc(df, chi_squared), expected.min()))
    return pd.DataFrame(rows, columns=["robot", "chi_squared", "df", "p", "smallest_expected"])


def response_times(scored: pd.DataFrame, resampler: Resampler) -> pd.DataFrame:
    """The median over people of each person's median, in seconds."""
    typical = scored.groupby(["session", "robot", "subject"])["rt"].median()
    return pd.DataFrame(
        {"session": session, "robot": robot} | resampler.median(people.to_numpy())
        for (session, robot), people in typical.groupby(["session", "robot"])
    )


def reliability(trials: Trials, measures: pd.DataFrame, resampler: Resampler) -> pd.DataFrame:
    """Split-half within each session, and test-retest between each pair of sessions."""
    halves = _measures(trials.frame.assign(half=in_second_half(trials.frame)), [*SESSION, "half"])
    rows = []
    for name in MEASURES:
        for session, people in halves.groupby("session"):
            wide = people.pivot(index="subject", columns="half", values=name)
            if wide.shape[1] == 2:
                found = _agreement(wide, resampler)
                whole = 2 * found["rho"] / (1 + found["rho"]) if found["rho"] > 0 else np.nan
                which = {"kind": "split-half", "first": session, "second": session}
                rows.append({"measure": name} | which | found | {"spearman_brown": whole})
        wide = by_session(measures, name)
        for first, second in combinations(wide.columns, 2):
            which = {"kind": "test-retest", "first": first, "second": second}
            found = _agreement(wide[[first, second]], resampler)
            rows.append({"measure": name} | which | found | {"spearman_brown": np.nan})
    return pd.DataFrame(rows)


def _agreement(wide: pd.DataFrame, resampler: Resampler) -> dict[str, float]:
    first, second = wide.dropna().to_numpy().T
    return resampler.correlation(first, second) | {"icc": _icc(first, second)}


def _icc(first: Values, second: Values) -> float:
    """ICC(A,1): two-way, absolute agreement, one measurement (McGraw and Wong 1996)."""
    n, change = len(first), second - first
    if n < 3:
        return np.nan
    people, error = np.var(first + second, ddof=1) / 2, np.var(change, ddof=1) / 2
    occasions = n * change.mean() ** 2 / 2
    return float(ratio(people - error, people + error + 2 * (occasions - error) / n))


def symbol_sets(scored: pd.DataFrame, resampler: Resampler) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Accuracy with each set, and the differences between sets, corrected over the pairs.

    Differences are of accuracy less its session's mean, with sets shuffled within sessions, so
    that practice can't pass for an effect of the symbols.
    """
    known = scored[scored["rune_set"] != ""]
    accuracy = known.groupby(["session", "subject", "rune_set"])["accuracy"].mean()
    summary = resampler.means(accuracy.groupby(["subject", "rune_set"]).mean())
    sets = pd.get_dummies(accuracy.index.get_level_values("rune_set"), dtype=float)
    if not 2 <= sets.shape[1] <= _MOST_SETS_COMPARED:
        return summary, pd.DataFrame()
    averaging = (sets / sets.sum()).to_numpy()
    centred = [(part - part.mean()).to_numpy() for _, part in accuracy.groupby("session")]

    def widest_gaps(count: int) -> Values:
        shuffled = np.hstack([resampler.shuffle_slots(count, part[None])[:, 0] for part in centred])
        return np.asarray(np.ptp(shuffled @ averaging, axis=1))

    null = resampler.repeat(len(accuracy), widest_gaps)
    means = dict(zip(sets.columns, np.concatenate(centred) @ averaging, strict=True))
    tests = pd.DataFrame(
        [(a, b, means[b] - means[a]) for a, b in combinations(means, 2)],
        columns=["first", "second", "difference"],
    )
    return summary, tests.assign(p=p_of(tests["difference"].to_numpy(), null[:, None]))
