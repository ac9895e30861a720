import numpy as np
import pytest

from cuewave.analysis.own_models import load_model
from cuewave.analysis.robot_fit.lanes import Lanes
from cuewave.analysis.trials import robot_trials
from cuewave.errors import Refusal
from tests.analysis.own_models.model_files import M3, MANUAL, loaded
from tests.analysis.robot_fit.plain_model import played

BIAS = "where(trial.win, p.tau_win, p.tau_lose)"
CHANCE = "logistic(p.beta * (v.go - v.no_go) + bias)"
LEARN = "v.go += trial.go * p.eta * (trial.better - v.go)"
HEAD = M3.replace(", where\n", ", where, log, sqrt; import math, random, numpy\n")


def changed(old, new):
    """The text, and the number of the line that was changed."""
    assert HEAD.count(old) == 1
    return HEAD.replace(old, new), HEAD[: HEAD.index(old)].count("\n") + 1


def assert_at(refusal, text, line, words):
    first, quoted = str(refusal.value).split("\n")
    assert f"mine.py, line {line}: " in first and words in first
    assert quoted.strip() == text.split("\n")[line - 1].strip()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("def update(p, v, trial):", "def update(p, v, trial)", "Python can't read this"),
        (BIAS, "p.tau_win if trial.win else p.tau_lose", "Write where(condition"),
        (BIAS, "max(p.tau_win, p.tau_lose)", "maximum(a, b)"),
        (BIAS, "[p.tau_lose, p.tau_win][trial.win > 0]", "can't pick from a list"),
        (BIAS, "{0: p.tau_lose, 1: p.tau_win}[trial.win]", "can't pick from a list"),
        (BIAS, "math.exp(p.tau_win)", "The functions of math and NumPy"),
        (BIAS, "numpy.exp(p.tau_win)", "The functions of math and NumPy"),
        (BIAS, "exp(p.tau_win)", "exp needs importing"),
        (BIAS, "tau_win", "is written as p.tau_win"),
        (BIAS, "p.tau_win ^ 2", "a ** b for a power"),
        (BIAS, "p.Tau_Win", "Did you mean tau_win?"),
        (BIAS, "v.eta", "eta is a parameter, so write p.eta"),
        (BIAS, "trial.go", "trial.go is not known until the choice is made"),
        (BIAS, "trial['outcome']", "trial.outcome is not known until the choice is made"),
        (BIAS, "trial.choice", "The choice is not known until"),
        (BIAS, "where(trial.win == 'win', p.tau_win, p.tau_lose)", "Compare them with a number"),
        (BIAS, "where(trial.win is True, p.tau_win, p.tau_lose)", "Compare them with a number"),
        (BIAS, "1 / 0", "ZeroDivisionError"),
        (f"bias = {BIAS}", "v.go = 0", "Only update may change a value"),
        (CHANCE, "", "must be one number, but is nothing"),
        (CHANCE, "bias, 1 - bias", "must be one number, but is several"),
        (LEARN, "v.goo = 1", "There is no value called goo. Did you mean go?"),
        (LEARN, "p.eta *= 0.9", "A parameter stays the same"),
        (LEARN, "global last", "Keep what it remembers in cue_values"),
        (LEARN, "return {'go': p.eta}", None),
        ("def update(p, v, trial):", "def update(p, v):", "This must begin"),
        ("def update(", "def updates(", "Is updates meant to be that?"),
        ("def chance_of_go(", "def chance_go(", "Is chance_go meant to be that?"),
        ("cue_values =", "cue_value =", "Is cue_value meant to be that?"),
        ('"go": 0.5', '"go": "half"', "The start of go must be one number, but is text"),
        ('"go": 0.5', '"go": lambda p, trial: trial.go', "not known until the choice"),
        ('"eta": P', '"spare": Parameter(), "eta": P', "p.spare is never used"),
        ('"eta": P', '"beta": P', "'beta' is listed twice"),
        ('"eta": P', '"lambda": P', "can't be a name"),
        ('"eta": P', '"sigma": P', "The results use the name sigma"),
        ('"eta": P', '"x": (0, 1), "eta": P', "must be declared as in Parameter(0, 1)"),
        ("Parameter(0, 1,", "Parameter(1, 0,", "the lower first"),
        ("typical=0.3", "typical=3", "must lie inside the range"),
        ("typical=0.3", "prior=3", "unexpected keyword argument 'prior'"),
        ("Normal(0, 10)", "Normal(0, -1)", "must be a number above 0"),
        ("HalfT(3, 10)", "Normal(0, 1)", "spread=HalfNormal(0.2)"),
    ],
)
def test_a_mistake_is_found_at_its_line_without_data(tmp_path, old, new, words):
    text, line = changed(old, new)
    with pytest.raises(Refusal) as refusal:
        loaded(tmp_path, text)
    assert_at(refusal, text, line, words or "must change the values itself")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (CHANCE, "1.5 + logistic(p.beta + bias + v.go)", "must lie between 0 and 1, but is 2."),
        # Only some of the prior's values take it outside.
        (CHANCE, "logistic(p.beta + v.go) / 2 + bias / 10", "must lie between 0 and 1"),
        (CHANCE, "p.beta + bias + v.go > 0", "calls a choice that was made impossible"),
        (BIAS, f"log(v.go - 0.4) + {BIAS}", "not a number (NaN)"),
        (LEARN, "v.go = sqrt(-p.eta)", "not a number (NaN) or is infinite, on trial "),
        (LEARN, "v.go = sqrt(p.eta - p.eta * trial.go)", "This has no slope"),
    ],
)
def test_wrong_numbers_are_found_at_their_line_before_sampling(tmp_path, old, new, words):
    text, line = changed(old, new)
    model = loaded(tmp_path, text)
    with pytest.raises(Refusal) as refusal:
        model.likelihood(Lanes.of(robot_trials(played(2, blocks=1)).frame))
    assert_at(refusal, text, line, words)


def test_a_chance_above_one_is_refused_when_sampling_or_simulating_meets_it(tmp_path):
    text, line = changed(CHANCE, f"{CHANCE} + 2 * (p.beta > 25)")
    model, lanes = loaded(tmp_path, text), Lanes.of(robot_trials(played(2, blocks=1)).frame)
    density, latent = model.likelihood(lanes), np.array([[5.0, 30], [0, 0], [0, 0], [0, 0]])
    assert np.isnan(density(latent * np.nan)[0])
    simulated = model.replayed(lanes, latent.T[..., None], np.random.default_rng(0))
    for call in (lambda: density(latent), lambda: list(simulated)):
        with pytest.raises(Refusal) as refusal:
            call()
        assert_at(refusal, text, line, "of subject p001, with beta = 30")


@pytest.mark.parametrize(
    "text",
    [
        changed(BIAS, f"{BIAS} + random.random()")[0],
        changed(BIAS, f"{BIAS} + kept[0]")[0] + "    kept[0] = trial.go\nkept = [0]\n",
    ],
)
def test_a_model_has_no_luck_or_memory_of_its_own(tmp_path, text):
    with pytest.raises(Refusal, match=r"line 1[23]: .*can't draw random numbers, or remember"):
        loaded(tmp_path, text)


def test_the_manual_shows_a_real_message(tmp_path):
    with pytest.raises(Refusal) as refusal:
        loaded(tmp_path, M3.replace("p.beta", "p.betta"))
    assert str(refusal.value).replace(f"{tmp_path}/", "") in MANUAL


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "There is no model file"),
        (b"", "The model needs its parameters"),
        (b"# caf\xe9", "is not UTF-8"),
        (b"x = 1\0", "Python can't read this"),
        (b"#" * 200_000, "over the limit"),
    ],
    ids=range(5),
)
def test_a_file_that_is_no_model(tmp_path, content, words):
    if content is not None:
        (tmp_path / "mine.py").write_bytes(content)
    with pytest.raises(Refusal, match=words):
        load_model(tmp_path / "mine.py")
