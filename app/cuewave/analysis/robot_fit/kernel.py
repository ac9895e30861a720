"""Compiled: M1 to M7's likelihood and posterior, their gradients, and a replay.

A lane is one person's trials of one valence, robot after robot. Lanes are independent, so blocks of
them advance together, a trial at a time, in vector registers. Trials are worked in single precision
and summed in double: a study's log density is good to 0.01, far below the sampler's error.

Constants of `models` are stated again here, since a change there would not renew the compiled code.
"""

import math
from typing import Any

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32

from cuewave.analysis.robot_fit.compiling import Codes, Doubles, Integers, Singles, cached, inlined
from cuewave.analysis.robot_fit.hierarchy_kernel import PLANES, add_priors, mix, place_people, unmix

WIDTH = 32
"""Lanes in a block."""
# A trial is one byte of these flags. Padding is a byte of zero.
WENT, REWARDED, NEW_ROBOT, COUNTED = 1, 2, 4, 8

_BETA_SCALE, _TAU_SCALE, _XI_SHIFT = f32(10), f32(5), f32(-2)
_PHI_CUBIC, _PHI_LINEAR, _NO_LAPSE = f32(0.07056), f32(1.5976), f32(-100)
_ZERO, _HALF, _ONE = f32(0), f32(0.5), f32(1)
# Logits are cut off here, where single precision still holds a probability, and the rest is added
# to the log directly. Only a lapse rate under 1e-24 with a logit past the cut is then approximate.
_STEEPEST = f32(60)
# Rows of a block's working memory. With fixed offsets the compiler can see that none overlap.
_BETA, _TAU, _ETA, _XI, _Q_GO, _Q_STAY, _DQ_GO, _DQ_STAY = range(0, 8 * WIDTH, WIDTH)
_BY_BETA, _BY_TAU, _BY_ETA, _BY_XI, _PRODUCT, _TWOS, _EXCESS = range(8 * WIDTH, 15 * WIDTH, WIDTH)
# The polynomial of degree 5 nearest to 2^x on [-1/2, 1/2], from its linear term up.
_C1, _C2, _C3, _C4, _C5 = map(
    f32, [0.69314698, 0.24022242, 0.055507337, 0.0096715131, 0.0013264727]
)


@inlined
def _has(code: Any, flag: int) -> Any:
    return np.uint8(code & flag) != np.uint8(0)


@inlined
def _decay(x: Any) -> Any:
    """exp(-x) for x from 0 to 80, without the branches and calls that stop vectorisation."""
    power = x * f32(-1 / math.log(2))
    whole = np.rint(power)
    r = power - whole
    series = _ONE + r * (_C1 + r * (_C2 + r * (_C3 + r * (_C4 + r * _C5))))
    return series * i32((i32(whole) + 127) << 23).view(f32)


@inlined
def _logistic(x: Any) -> tuple[Any, Any]:
    """The function and its slope."""
    size = abs(x)
    tail = _decay(size if size < _STEEPEST else _STEEPEST)
    larger = _ONE / (_ONE + tail)
    smaller = tail * larger
    return larger if x > _ZERO else smaller, smaller * larger


@inlined
def _phi(x: Any) -> tuple[Any, Any]:
    """The function and its slope. Both are exactly zero far below, so a model can lack lapses."""
    logit = x * (_PHI_CUBIC * x * x + _PHI_LINEAR)
    value, slope = _logistic(logit)
    slope *= f32(3) * _PHI_CUBIC * x * x + _PHI_LINEAR
    return value if logit > -_STEEPEST else _ZERO, slope if abs(logit) < _STEEPEST else _ZERO


@inlined
def _with_lapses(chance: Any, xi: Any) -> Any:
    return _HALF * xi + (_ONE - xi) * chance


@inlined
def _surprise(went: Any, rewarded: Any, q_go: Any, q_stay: Any) -> Any:
    """The prediction error. Values are held less their start of 0.5."""
    return (_HALF if rewarded else -_HALF) - (q_go if went else q_stay)


@inlined
def _step(codes: Codes, row: np.uint64, work: Singles) -> None:
    """One trial in each lane. dQ/d(eta) is carried forward beside Q, so no backward pass is due."""
    for lane in range(WIDTH):
        code = codes[row, lane]
        went, new, counted = _has(code, WENT), _has(code, NEW_ROBOT), _has(code, COUNTED)
        q_go, q_stay = work[_Q_GO + lane], work[_Q_STAY + lane]
        dq_go, dq_stay = work[_DQ_GO + lane], work[_DQ_STAY + lane]
        if new:
            q_go = q_stay = dq_go = dq_stay = _ZERO
        eta, xi = work[_ETA + lane], work[_XI + lane]

        # An uncounted trial gets a logit of zero: no gradient, and a chance of exactly a half.
        sign = (_ONE if went else -_ONE) if counted else _ZERO
        logit = sign * (work[_BETA + lane] * (q_go - q_stay) + work[_TAU + lane])
        attentive, slope = _logistic(logit)
        chance = _with_lapses(attentive, xi)
        weight = _ONE / chance
        by_logit = sign * slope * weight
        work[_BY_BETA + lane] += by_logit * (q_go - q_stay)
        work[_BY_TAU + lane] += by_logit
        work[_BY_ETA + lane] += by_logit * (dq_go - dq_stay)
        work[_BY_XI + lane] += (_HALF - attentive) * weight
        work[_EXCESS + lane] += logit + _STEEPEST if logit < -_STEEPEST else _ZERO
        # One log for the whole lane: chances are multiplied, and the exponent is moved aside.
        bits = f32(work[_PRODUCT + lane] * chance).view(i32)
        work[_TWOS + lane] += f32(i32((bits >> 23) - 127)) if counted else _ZERO
        work[_PRODUCT + lane] = i32(bits & 0x7FFFFF | 0x3F800000).view(f32)

        surprise = _surprise(went, _has(code, REWARDED), q_go, q_stay)
        change = surprise - eta * (dq_go if went else dq_stay)
        work[_Q_GO + lane] = q_go + eta * surprise if went else q_go
        work[_Q_STAY + lane] = q_stay if went else q_stay + eta * surprise
        work[_DQ_GO + lane] = dq_go + change if went else dq_go
        work[_DQ_STAY + lane] = dq_stay if went else dq_stay + change


@inlined
def _log_likelihood(codes: Codes, block_rows: Integers, lanes: Singles) -> float:
    """Takes latent values as lanes[kind, lane], and leaves the gradient in their place."""
    work = np.empty(15 * WIDTH, f32)
    total = 0.0
    for block in range(len(block_rows) - 1):
        first = np.uint64(block * WIDTH)
        for place in range(_Q_GO, 15 * WIDTH):
            work[place] = _ZERO
        for lane in range(WIDTH):
            at = first + np.uint64(lane)
            work[_BETA + lane] = _BETA_SCALE * lanes[0, at]
            work[_TAU + lane] = _TAU_SCALE * lanes[1, at]
            work[_PRODUCT + lane] = _ONE
        for lane in range(WIDTH):
            at = first + np.uint64(lane)
            work[_ETA + lane], lanes[2, at] = _phi(lanes[2, at])
        for lane in range(WIDTH):
            at = first + np.uint64(lane)
            work[_XI + lane], lanes[3, at] = _phi(lanes[3, at] + _XI_SHIFT)
        for row in range(block_rows[block], block_rows[block + 1]):
            _step(codes, np.uint64(row), work)
        product = 1.0
        for lane in range(WIDTH):
            at = first + np.uint64(lane)
            attention = _ONE - work[_XI + lane]
            lanes[0, at] = _BETA_SCALE * attention * work[_BY_BETA + lane]
            lanes[1, at] = _TAU_SCALE * attention * work[_BY_TAU + lane]
            lanes[2, at] *= work[_BETA + lane] * attention * work[_BY_ETA + lane]
            lanes[3, at] *= work[_BY_XI + lane]
            product *= work[_PRODUCT + lane]
            total += math.log(2) * work[_TWOS + lane]
            total += work[_EXCESS + lane] if work[_XI + lane] == _ZERO else _ZERO
        total += math.log(product)
    return total


@cached
def log_posterior(
    codes: Codes,
    block_rows: Integers,
    sources: Integers,
    priors: Doubles,
    centring: Doubles,
    mixing: Doubles,
    predictors: Doubles,
    position: Doubles,
) -> tuple[float, Doubles]:
    """Of M1 to M7, in one call, so that chains never wait for the interpreter between steps."""
    effects, people = centring.shape[1:]
    state = np.empty((PLANES, effects, people))
    total = place_people(priors, centring, predictors, position, state)
    plane, parameters = mix(mixing, state), effects // len(mixing)

    lanes = np.zeros((4, (len(block_rows) - 1) * WIDTH), f32)
    for part in range(8 * len(mixing)):
        kind, occasion, valence = part % 4, part // 8, part // 4 % 2
        p, into = sources[kind, valence], lanes[kind, part // 4 * people :]
        if p < 0:
            into[:people] = _NO_LAPSE if kind == 3 else _ZERO
            continue
        for i in range(people):
            into[i] = state[plane, occasion * parameters + p, i]
    total += _log_likelihood(codes, block_rows, lanes)
    for part in range(8 * len(mixing)):
        kind, occasion, valence = part % 4, part // 8, part // 4 % 2
        p, slopes = sources[kind, valence], lanes[kind, part // 4 * people :]
        if p >= 0:
            unmix(mixing, occasion, p, slopes, state)
    return add_priors(priors, predictors, position, total, state)


@cached
def replay(codes: Codes, latent: Singles, luck: Singles, out: Singles) -> None:
    """Plays one lane under each column of latent[kind, column], into out[trial, column].

    With no rows of `luck`, the recorded choices are followed, and `out` is their probability.
    Otherwise luck[trial, column] is uniform, the learner chooses and meets the outcome that the
    schedule held for that choice, and `out` is 1 for a go. Uncounted trials stay as recorded.
    """
    columns = latent.shape[1]
    eta, xi = np.empty(columns, f32), np.empty(columns, f32)
    q_go, q_stay = np.empty(columns, f32), np.empty(columns, f32)
    for c in range(columns):
        eta[c], xi[c] = _phi(latent[2, c])[0], _phi(latent[3, c] + _XI_SHIFT)[0]
    for trial in range(len(codes)):
        code = codes[trial]
        recorded = code & WENT != 0
        go_pays = recorded == (code & REWARDED != 0)
        if code & NEW_ROBOT:
            for c in range(columns):
                q_go[c] = q_stay[c] = _ZERO
        row, sign = out[trial], _ONE if recorded else -_ONE
        for c in range(columns):
            logit = _BETA_SCALE * latent[0, c] * (q_go[c] - q_stay[c]) + _TAU_SCALE * latent[1, c]
            row[c] = _with_lapses(_logistic(sign * logit)[0], xi[c])
        if len(luck):
            for c in range(columns):
                repeats = luck[trial, c] < row[c] or not code & COUNTED
                row[c] = _ONE if recorded == repeats else _ZERO
        for c in range(columns):
            went = row[c] > _HALF if len(luck) else recorded
            change = eta[c] * _surprise(went, went == go_pays, q_go[c], q_stay[c])
            q_go[c] += change if went else _ZERO
            q_stay[c] += _ZERO if went else change
