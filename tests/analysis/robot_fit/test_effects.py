"""Predictors and sessions inside the hierarchy."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cuewave.analysis.nuts import Budget
from cuewave.analysis.predictors.coding import Coding
from cuewave.analysis.robot_fit import fit_robot
from cuewave.analysis.robot_fit.hierarchy import Hierarchy
from cuewave.analysis.robot_fit.interface import Model, Parameter
from cuewave.analysis.robot_fit.lanes import Lanes
from cuewave.analysis.robot_fit.models import MODELS
from cuewave.errors import Refusal
from tests.analysis.robot_fit.plain_model import (
    log_chances,
    natural_values,
    phi,
    played,
    untidy_frame,
)
from tests.analysis.robot_fit.test_fit_robot import open_draws

# Helmert's contrasts, each with a mean square of 1.
MIX = np.array([[1, -(2**0.5), 0], [1, 0.5**0.5, -(1.5**0.5)], [1, 0.5**0.5, 1.5**0.5]])


class Target(Model):
    """Each unit's values are seen once, as 1, with normal error."""

    def likelihood(self, lanes):
        return lambda latent: (-0.5 * ((latent - 1) ** 2).sum(), 1 - latent)

    def replayed(self, lanes, latent, rng=None):
        raise NotImplementedError


OWN = Target(
    "own",
    (
        Parameter("a", np.exp, mean=(2, 10), sigma=(np.inf, 0.2)),
        Parameter("b", np.exp, sigma=(1, 3), sd_per_sigma=0.5),
    ),
)


def plain_m3(frame, people, by_session, sigma):
    total = stats.norm.logpdf(by_session).sum() + stats.t.logpdf(sigma, 3).sum()
    for (occasion, subject), trials in frame.groupby(["occasion", "subject"]):
        own = zip(MODELS["M3"].parameters, people[occasion, :, int(subject[1:])], strict=True)
        logs = log_chances(trials.itertuples(), natural_values(dict(own)))
        total += logs[trials["valid"] == 1].sum()
    return total


def plain_own(frame, people, by_session, sigma):
    total = stats.norm.logpdf(by_session[:, 0], [2, 0, 0], 10).sum()
    total += stats.norm.logpdf(by_session[:, 1]).sum() + stats.norm.logpdf(people, 1).sum()
    return (
        total
        + (stats.norm.logpdf(sigma[::2], 0, 0.2) + stats.cauchy.logpdf(sigma[1::2], 0, 3)).sum()
    )


@pytest.mark.parametrize(("model", "plain"), [(MODELS["M3"], plain_m3), (OWN, plain_own)])
def test_density_and_gradient_match_a_plain_model_of_three_sessions(model, plain):
    frame, rng = untidy_frame(people=4, sessions=(1, 2, 3)), np.random.default_rng(0)
    frame = frame.assign(occasion=frame["session"] - 1).query("subject != 'p002' or session < 3")
    lanes, count = Lanes.of(frame), len(model.parameters)
    coding = Coding.of(pd.DataFrame({"x": [1, 5, 2, 3], "g": [*"aabb"]}, lanes.subjects))
    hierarchy = Hierarchy(model, lanes, rng.uniform(0, 9, (2, 3 * count, 4)), coding)

    def reference(position):
        at, stepped = hierarchy.unpack(hierarchy.quantities(position)), position.copy()
        stepped[6 * count : 18 * count] += 1
        jacobian = hierarchy.unpack(hierarchy.quantities(stepped)).people - at.people
        sd = (at.sigma * np.tile(model.effect_scales, 3))[:, None]
        expected = at.mean[:, None] + at.slopes @ coding.matrix.T
        total = stats.norm.logpdf(at.people, expected, sd).sum() + np.log(jacobian).sum()
        people, by_session = (
            np.tensordot(MIX, each.reshape(3, count, -1), 1)
            for each in (at.people, np.column_stack([at.mean, at.slopes]))
        )
        return total + np.log(at.sigma).sum() + plain(frame, people, by_session, at.sigma)

    target = hierarchy.target()
    here, there = target.start(rng), target.start(rng)
    value, gradient = target.log_density(here)
    rise = value - target.log_density(there)[0]
    assert rise == pytest.approx(reference(here) - reference(there), abs=1e-3)
    for direction in rng.normal(size=(3, len(here))):
        slope = (reference(here + 1e-6 * direction) - reference(here - 1e-6 * direction)) / 2e-6
        assert direction @ gradient == pytest.approx(slope, rel=1e-3)


PEOPLE = 36
ABOUT = pd.DataFrame({"subject": [f"p{n:03}" for n in range(PEOPLE)]}).assign(
    group=["anxious", "comparison", "comparison"] * (PEOPLE // 3),
    worry=[np.nan, *np.random.default_rng(0).normal(10, 4, PEOPLE - 1)],
)


@pytest.fixture(scope="module")
def joint():
    """Worry raises tau_win by 0.8 an SD. By session 3, tau_lose rises by 1.5 if anxious."""
    own = np.random.default_rng(1).normal(0, 0.3, PEOPLE)

    def values(p, session):
        win = 1 + own[p] + 0.2 * np.nan_to_num(ABOUT["worry"][p] - 10)
        return {"beta": 3, "xi": 0, "tau_win": win, "tau_lose": 1.5 * (session == 3) * (p % 3 == 0)}

    table = played(PEOPLE, 10, sessions=(1, 3), values=values)
    table = table[(table["subject"] != "p005") | (table["session"] == 1)]
    budget = Budget(2, 100, 150, 150, target_accept=0.8)
    options = {"predictors": ["worry", "group"], "people": ABOUT, "joint": True}
    return fit_robot(table, models="M3", budget=budget, **options)


@pytest.fixture(scope="module")
def effects(joint):
    return joint.tables["effects"].set_index(["parameter", "predictor", "session"]).sort_index()


@pytest.mark.parametrize(
    ("predictor", "session", "true"),
    [
        ("worry", 1, 0.2 * ABOUT["worry"].std()),
        ("group", 1, 0),
        ("group", 3, -1.5),
        ("group:session", 3, -1.5),
        ("worry:session", 3, 0),
        ("session", 3, -1.5 * 11 / 35),
    ],
)
def test_effects_on_the_pavlovian_bias_come_back(effects, predictor, session, true):
    found = effects.loc["pavlovian_bias", predictor, session]
    assert abs(found["mean"] - true) < 3 * found["sd"] < 1.3
    assert true or not found["clear"]


def test_an_effect_on_a_rate_is_on_its_own_scale(joint, effects):
    posterior = open_draws(joint.draws["M3-joint-1-3"]).posterior.sel(session=3).astype(float)
    grid = np.linspace(-4, 4, 8001)
    mean = np.interp(posterior["eta"], phi(grid), grid)
    worry, group = (posterior["eta_slope"].sel(term=t) for t in ("worry", "group=anxious"))
    comparison = mean - 11 / 35 * group
    expected = phi(mean + worry) - phi(mean), phi(comparison + group) - phi(comparison)
    for predictor, draws in zip(("worry", "group"), expected, strict=True):
        found = effects.loc["eta", predictor, 3][["lower", "upper"]]
        assert list(found) == pytest.approx(np.percentile(draws, [2.5, 97.5]), abs=1e-4)


def test_a_joint_fit_reports_each_session_for_those_who_did_it(joint):
    people = joint.tables["subjects"].groupby("session")["subject"].agg(set)
    assert (people[1] - people[3], len(people[1])) == ({"p005"}, 35)
    assert list(joint.tables["comparison"]["trials"]) == [35 * 80, 34 * 80, 69 * 80]
    checks = joint.tables["predicted-subjects"].query("session == 3")
    assert (checks["observed"] - checks["predicted"]).abs().mean() < 0.1
    assert joint.tables["missing-predictors"].to_numpy().tolist() == [[1, "p000", "worry"]]


def test_the_report_answers_first_and_names_who_is_missing(joint):
    html = joint.html()
    assert "Left out for having no worry: 1 person (p000)." in html
    assert html.index("Does the Pavlovian bias go with worry and group") < html.index(
        "Estimates of"
    )
    assert "go with worry? Yes. The best estimate is that in people whose worry is one SD" in html
    assert re.search(
        "“anxious”, compared with “comparison”, the change in [^.]* is 1.\\d+ lower", html
    )
    assert "after allowing for all 35 effects" in html


def test_a_joint_fit_needs_two_sessions():
    with pytest.raises(Refusal, match="2 to 12 sessions together, not 1"):
        fit_robot(played(2), joint=True, sessions=1)


def test_a_joint_fit_needs_people_who_link_its_sessions():
    first = played(2)
    others = first.assign(session=2, subject="x" + first["subject"])
    with pytest.raises(Refusal, match="nobody in session 1, such as 'p000', is in any other"):
        fit_robot(pd.concat([first, others]), joint=True)
