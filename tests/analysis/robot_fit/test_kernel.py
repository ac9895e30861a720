import numpy as np
import pytest

from cuewave.analysis.robot_fit.hierarchy import Hierarchy
from cuewave.analysis.robot_fit.interface import latent_of
from cuewave.analysis.robot_fit.lanes import Lanes
from cuewave.analysis.robot_fit.models import MODELS, natural
from tests.analysis.robot_fit import plain_model
from tests.analysis.robot_fit.plain_model import log_chances, untidy_frame
from tests.analysis.robot_fit.published import published_trials
from tests.support.studies import needs_published_data


def hierarchy_of(frame, model, rng=None):
    lanes = Lanes.of(frame)
    shape = (2, lanes.occasions * len(MODELS[model].parameters), len(lanes.subjects))
    centring = rng.uniform([[[0]], [[-5]]], [[[30]], [[5]]], shape) if rng else None
    return Hierarchy(MODELS[model], lanes, centring)


def reference(hierarchy, frame, position):
    """The plain posterior at the values that a position stands for, times the Jacobian."""
    at = hierarchy.unpack(hierarchy.quantities(position))
    effects, halves = len(at.mean), hierarchy.lanes.occasions
    # A person's value is linear in their z, so a step of 1 gives its slope.
    stepped = position + (np.arange(len(position)) >= 2 * effects)
    slopes = hierarchy.unpack(hierarchy.quantities(stepped)).people - at.people
    mix = np.array([[1, -1], [1, 1]]) if halves == 2 else np.eye(1)
    mu = mix @ at.mean.reshape(halves, -1)
    people = np.tensordot(mix, at.people.reshape(halves, effects // halves, -1), 1)
    names, sigma = hierarchy.model.parameters, at.sigma.reshape(halves, -1)
    jacobian = np.log(slopes).sum() + np.log(sigma).sum()
    return plain_model.log_posterior(frame, names, mu, sigma, people) + jacobian


def call_density(hierarchy, position):
    return hierarchy.target().log_density(position)


def assert_matches_reference(hierarchy, frame, position, directions):
    """Densities are compared as differences, since the kernel leaves out constants."""
    start = hierarchy.target().start(np.random.default_rng(0))
    value, gradient = call_density(hierarchy, position)
    rise = reference(hierarchy, frame, position) - reference(hierarchy, frame, start)
    assert np.isfinite(value)
    assert value - call_density(hierarchy, start)[0] == pytest.approx(rise, rel=2e-6, abs=1e-3)
    ends = np.array(
        [[reference(hierarchy, frame, position + h * d) for h in (1e-6, -1e-6)] for d in directions]
    )
    differences = (ends[:, 0] - ends[:, 1]) / 2e-6
    assert directions @ gradient == pytest.approx(differences, rel=2e-4, abs=2e-3)


@pytest.mark.parametrize("model", MODELS)
def test_density_and_every_slope_match_the_plain_model(model):
    frame, rng = untidy_frame(people=3), np.random.default_rng(1)
    hierarchy = hierarchy_of(frame, model, rng)
    position = hierarchy.target().start(rng)
    assert_matches_reference(hierarchy, frame, position, np.eye(len(position)))


def test_a_joint_fit_of_two_halves_matches_the_plain_model():
    frame, rng = untidy_frame(people=2, sessions=(1, 2)), np.random.default_rng(2)
    frame["occasion"] = frame["session"] - 1
    hierarchy = hierarchy_of(frame, "M7", rng)
    position = hierarchy.target().start(rng)
    assert_matches_reference(hierarchy, frame, position, np.eye(len(position)))


def test_people_beyond_one_block_of_lanes_match_the_plain_model():
    frame, rng = untidy_frame(people=37), np.random.default_rng(3)
    hierarchy = hierarchy_of(frame, "M7", rng)
    position = hierarchy.target().start(rng)
    assert_matches_reference(hierarchy, frame, position, rng.normal(size=(3, len(position))))


@pytest.mark.parametrize(
    ("model", "means"),
    [
        ("M1", [-80, 0]),
        ("M1", [300, 9]),
        ("M1", [5, -12]),
        ("M2", [0.5, 200, 0]),
        ("M2", [0.5, -200, 0]),
        ("M7", [90, -90, 40, -40, 7, -7, 0]),
        ("M7", [90, -90, 40, -40, 0, 0, -5]),
        ("M7", [90, -90, 40, -40, 0, 0, -30]),
        ("M7", [1, 1, 0, 0, 0, 0, 14]),
    ],
)
def test_extreme_values_match_the_plain_model(model, means):
    frame = untidy_frame(people=2, exposures=12)
    hierarchy = hierarchy_of(frame, model)
    position = hierarchy.target().start(np.random.default_rng(4))
    position[: len(means)] = means
    assert_matches_reference(hierarchy, frame, position, np.eye(len(position))[: len(means)])


@pytest.mark.parametrize(
    "study",
    [
        pytest.param(lambda: untidy_frame(people=110, exposures=30), id="made"),
        pytest.param(lambda: published_trials(0).frame, id="published", marks=needs_published_data),
    ],
)
def test_single_precision_costs_little_over_a_whole_study(study):
    frame = study()
    hierarchy = hierarchy_of(frame, "M7")
    positions = [hierarchy.target().start(np.random.default_rng(seed)) for seed in range(3)]
    errors = [call_density(hierarchy, x)[0] - reference(hierarchy, frame, x) for x in positions]
    assert np.ptp(errors) < 0.01


def test_a_long_session_does_not_underflow():
    frame = untidy_frame(people=1, exposures=600)
    hierarchy = hierarchy_of(frame, "M2")
    position = np.array([-1.0, 1, 0, -1, -1, -1, 0, 0, 0])
    assert_matches_reference(hierarchy, frame, position, np.eye(9)[:1])


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300])
def test_a_position_past_all_numbers_is_a_divergence(value):
    hierarchy = hierarchy_of(untidy_frame(people=2), "M7")
    assert not np.isfinite(call_density(hierarchy, np.full(28, value))[0])


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_replay_gives_each_choice_its_plain_probability(model):
    lanes = Lanes.of(untidy_frame(people=2))
    latent = np.random.default_rng(5).normal(size=(len(model.parameters), 50))
    values = {name: natural(name, row) for name, row in zip(model.parameters, latent, strict=True)}
    replayed = filter(len, model.replayed(lanes, np.array([latent, latent])))
    for (_, trials), chances in zip(lanes.trials.groupby("lane"), replayed, strict=True):
        expected = log_chances(trials.itertuples(), values)
        assert np.log(chances) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", MODELS["M7"].parameters)
def test_latent_and_natural_scales_are_the_papers(name):
    value = plain_model.natural_values({name: 0.4})[name]
    assert natural(name, np.array(0.4)) == pytest.approx(value)
    assert latent_of(lambda x: natural(name, x), value) == pytest.approx(0.4)
