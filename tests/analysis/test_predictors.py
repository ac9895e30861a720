import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cuewave.analysis.predictors.coding import Coding
from cuewave.analysis.predictors.effects import effect_rows, with_verdicts
from cuewave.analysis.predictors.reading import read_predictors, with_factors
from cuewave.analysis.trials import robot_trials
from cuewave.errors import Refusal
from tests.analysis.robot_players import study_of

WHO = [f"s0-{person}" for person in range(8)]
AGES = [20, 31, 25, 44, 38, 52, 29, 61]
PEOPLE = pd.DataFrame({"subject": WHO, "age": AGES, "arm": ["anxious", "control"] * 4})


@pytest.fixture(scope="module")
def trials():
    return robot_trials(study_of(8, sessions=(1, 2, 3), rounds=1))


def coded(trials, names, people, session=1, table="people"):
    return read_predictors(names, trials, {table: people}).coding(WHO, session)


def test_a_number_is_in_sds_and_a_level_is_against_the_control(trials):
    coding = coded(trials, ["age", "arm"], PEOPLE)
    assert coding.matrix[:, 0] == pytest.approx(stats.zscore(AGES, ddof=1))
    assert list(coding.matrix[:, 1]) == [0.5, -0.5] * 4
    assert list(coding.terms.loc[1, ["level", "reference"]]) == ["anxious", "control"]
    assert coding.starts == pytest.approx(np.array([[0, 0], [0, -0.5]]))


@pytest.mark.parametrize(
    ("name", "values", "reference", "levels"),
    [
        ("x=Anxious", ["anxious", "control"] * 4, "anxious", ["control"]),
        ("x", ["b", "B ", "a", "a", "c", "c", "b", "b"], "a", ["b", "c"]),
        ("x", ["ssri", "None"] * 4, "None", ["ssri"]),
        ("x", [10, 2] * 4, "2", ["10"]),
        ("x=3.0", [1, 2, 3, 3] * 2, "3", ["1", "2"]),
    ],
)
def test_levels_and_their_reference(trials, name, values, reference, levels):
    terms = coded(trials, name, PEOPLE.assign(x=values)).terms
    assert (set(terms["reference"]), list(terms["level"])) == ({reference}, levels)


def test_a_file_is_read_as_a_spreadsheet_saves_it(trials):
    rows = [f"{who.upper()};{age},5;x" for who, age in zip(WHO, AGES, strict=True)]
    lines = ["\ufeffMy sample", "Participant ID;Age (years);Note", *rows, "", "other;old;", ";9;"]
    terms = coded(trials, "age_years", "\r\n".join(lines).encode()).terms
    assert terms["mean"][0] == pytest.approx(np.mean(AGES) + 0.5)


def test_people_without_a_value_are_left_out_and_named(trials):
    people = PEOPLE.assign(age=["N/A", "", ".", *AGES[3:]])[:-1]
    kept, codings = read_predictors("age", trials, {"people": people}).applied(trials, joint=True)
    assert list(kept.frame["subject"].unique()) == codings[1].subjects == WHO[3:7]
    assert "Left out for having no age: 4 people (s0-0, s0-1, s0-2 and s0-7)." in kept.account
    assert codings[1].terms["mean"][0] == np.mean(AGES[3:7])


def test_a_score_is_that_of_the_session_or_of_the_last_that_asked_for_it(trials):
    later = PEOPLE.assign(session=2, age=PEOPLE["age"] + 100)[1:]
    predictors = read_predictors("age", trials, {"people": [PEOPLE.assign(session=1), later]})
    _, apart = predictors.applied(trials)
    means = [coding.terms["mean"][0] for coding in apart.values()]
    assert means == pytest.approx([np.mean(AGES), *[np.mean(AGES[1:]) + 100] * 2])
    assert apart[2].missing == (("s0-0", "age"),)
    assert "as measured in session 2" in apart[3].notes[0]
    assert predictors.applied(trials, joint=True)[1][1].terms["mean"][0] == np.mean(AGES)


def test_published_answers_are_scored_without_the_attention_item(trials):
    answers = np.random.default_rng(0).integers(0, 4, (8, 8))
    surveys = pd.DataFrame(answers, columns=[f"gad7_q0{item}" for item in range(1, 9)])
    coding = coded(trials, "GAD-7", surveys.assign(subject=WHO, session=1), table="surveys")
    assert coding.matrix[:, 0] == pytest.approx(stats.zscore(answers[:, :7].sum(axis=1), ddof=1))


def test_a_studys_dropped_excluded_and_replaced_scores_do_not_count(trials):
    sessions = pd.DataFrame({"subject": WHO, "session": 1, "sitting": 1, "gad7_total": AGES})
    sessions = sessions.assign(excluded=[1] + [0] * 7, dropped_parts=["", "mood;gad7", *[""] * 6])
    again = sessions[-1:].assign(sitting=2, gad7_total=50)
    coding = coded(trials, "gad7_total", pd.concat([sessions, again]), table="sessions")
    assert coding.subjects == WHO[2:]
    assert coding.terms["mean"][0] == pytest.approx(np.mean([*AGES[2:7], 50]))


def test_each_counterbalancing_factor_is_a_predictor_with_levels(trials):
    cells = pd.DataFrame({"subject": WHO, "cell": ["a/1", "b/2", "a/3", "b/3"] * 2})
    participants = with_factors(cells.to_csv(index=False).encode(), ["hand", "run-order"])
    assert list(coded(trials, "run-order", participants, 1, "participants").terms["level"]) == [
        "2",
        "3",
    ]


@pytest.mark.parametrize(
    ("values", "warning"),
    [
        ([-77, *AGES[1:]], "s0-0: x is -77, far from everyone else's"),
        ([9, 1, 0, 1, 0, 1, 0, 1], "s0-0: x is 9, far from everyone else's"),
        ([1, 2, 3, 3] * 2, "x is taken as a number"),
        (["a"] * 6 + ["b"] * 2, "Only 2 people have the x “b”"),
    ],
)
def test_doubtful_values_get_a_warning(trials, values, warning):
    assert warning in " ".join(coded(trials, "x", PEOPLE.assign(x=values)).warnings)


@pytest.mark.parametrize(
    ("names", "people", "message"),
    [
        ("x", PEOPLE.assign(x=[-99, *AGES[1:]]), "s0-0: x is -99, far from"),
        ("x", PEOPLE.assign(x=[999, 1, 2, 1, 2, 1, 2, 1]), "s0-0: x is 999, far from"),
        ("agee", PEOPLE, "Did you mean age"),
        ("age,arm", PEOPLE, "repeat --predictor"),
        ("x", PEOPLE.assign(x=3), "x is the same for all 8 people"),
        ("x", PEOPLE.assign(x=[*"aaaabbbc"]), "Only s0-7 has the x “c”"),
        (["age", "arm", "x"], PEOPLE.assign(x=PEOPLE["age"] * 12), "all but decide age and x,"),
        (["arm", "x"], PEOPLE.assign(x=[*"abacabac"]), "all but decide arm"),
        ("x", PEOPLE.assign(x=[*AGES[:7], "20ish"]), "row 8: x is '20ish', which is not a number"),
        ("x", PEOPLE.assign(x=None), "Nobody who is analysed has a value of x"),
        ("age", pd.concat([PEOPLE, PEOPLE[:1].assign(age=9)]), "row 9: s0-0 already has another"),
        ("age", PEOPLE.assign(subject=range(8)), "IDs such as '0', and the trials have"),
        ("age", b"subject,age,Age\ns0-0,1,2", "two columns for age"),
        ("aeg", PEOPLE, "no predictor aeg.*age"),
        ("age", None, "with --people"),
        ("arm=placebo", PEOPLE, "Choose from anxious, control"),
        (["age", "Age"], PEOPLE, "given twice"),
        ("session", PEOPLE, "use --joint"),
    ],
)
def test_what_cannot_be_estimated_is_refused_by_name(trials, names, people, message):
    with pytest.raises(Refusal, match=message):
        coded(trials, names, people)


def test_a_joint_fit_needs_each_level_in_each_session():
    coding = Coding.of(PEOPLE.set_index("subject")[["arm"]])
    with pytest.raises(Refusal, match="Day 3 has 4 people, who are too few or too alike in arm"):
        coding.check_seen(WHO[::2], "Day 3")


def test_an_effect_is_clear_only_if_it_stands_among_all_that_were_estimated():
    normal = stats.norm.ppf((np.arange(4000) + 0.5) / 4000)[None, :, None]
    rows = effect_rows(normal + np.array([2.3, -3.5, *[0] * 8]))
    assert list(rows["p"][:2]) == pytest.approx(2 * stats.norm.sf([2.3, 3.5]), rel=0.1)
    assert list(with_verdicts(rows)["clear"][:3]) == [0, 1, 0]
    assert list(with_verdicts(rows[:1])["clear"]) == [1]
