"""The order of the trials, and of the queries, attention checks and breaks between them."""

from math import ceil
from random import Random

from cuewave.core.language import _
from cuewave.parts import screens
from cuewave.parts.base import Context, Json, Trial
from cuewave.parts.columns import CHECKS
from cuewave.parts.gem.cast import PRACTICE_GEM, Cast
from cuewave.parts.gem.design import CHESTS, CONDITIONS, Design
from cuewave.parts.gem.scoring import GEM_TRIALS
from cuewave.parts.gem.shows import Action, GemShow, QueryShow, Stakes, TargetShow

_OTHER_ACTION: dict[Action, Action] = {"go": "no-go", "no-go": "go"}


def condition_order(design: Design, random: Random) -> list[int]:
    """Indexes into CONDITIONS. About one plain shuffle in 26,000 keeps to the limit on repeats,
    so each trial is drawn from those left, starting again at a dead end."""
    conditions = range(len(CONDITIONS))
    order: list[int] = []
    left = [design.trials_per_condition] * len(CONDITIONS)
    while any(left):
        weights = left.copy()
        if order and order[-design.max_repeats :].count(order[-1]) == design.max_repeats:
            weights[order[-1]] = 0
        if any(weights):
            order += random.choices(conditions, weights)
            left[order[-1]] -= 1
        else:
            order, left = [], [design.trials_per_condition] * len(CONDITIONS)
    return order


def check_positions(design: Design, random: Random) -> list[int]:
    """The trials that an attention check follows. Every allowed placement is equally likely."""
    positions = []
    trial = 1
    for ways in reversed(design.check_placements()[1:]):
        while random.randrange(ways[trial]) < ways[trial + 1]:
            trial += 1
        positions.append(trial)
        trial += design.attention_gap_trials
    return positions


def practice_loop(design: Design, context: Context, cast: Cast, loop: int) -> list[Trial]:
    action, reward = context.random("practice").choice(CONDITIONS)
    random = context.random(f"practice {loop}")
    key = _check_key(context, "practice", PRACTICE_GEM, loop) | {"action": action}
    shows = (
        _show(design, cast.stakes(reward), PRACTICE_GEM, action, random)
        for _trial in range(design.practice_trials)
    )
    return [show.model_copy(update={"practice": True}).trial(key, CHECKS.name) for show in shows]


def task(design: Design, context: Context, cast: Cast) -> list[Trial]:
    random = context.random("task")
    checks = check_positions(design, random)
    queried = _query_order(design, random)
    lottery = context.random("lottery")
    drawn, ticket = lottery.randint(1, design.trials), lottery.random()
    stakes = {chest: cast.stakes(chest) for chest in CHESTS}
    trials = []
    for number, condition in enumerate(condition_order(design, random), 1):
        action, reward = CONDITIONS[condition]
        sham = random.random() < design.sham_probability
        block = ceil(number / design.block_trials)
        rewarded = _OTHER_ACTION[action] if sham else action
        terms = cast.rewards[reward]
        key: Json = {"block": block, "trial": number, "action": action, "sham": int(sham)}
        key |= {"amount": terms.amount, "delay_days": terms.delay_days}
        if design.lottery and number == drawn:
            key["ticket"] = ticket
        show = _show(design, stakes[reward], cast.gems[condition], rewarded, random)
        trials.append(show.trial(key, GEM_TRIALS.name))
        if number in checks:
            trials.append(_attention_check(design, context, number, random))
        if design.query_after(number):
            trials.append(_query(context, cast, queried.pop()))
        if number % design.block_trials == 0 and block < design.blocks:
            title = _("Block {done} of {blocks} is done", done=block, blocks=design.blocks)
            text = _("Rest your eyes and hands. The gems and their rules stay the same.")
            trials.append(screens.pause(title, text, design.break_seconds))
    return trials


def _show(design: Design, stakes: Stakes, gem: str, rewarded: Action, random: Random) -> GemShow:
    return GemShow(
        **vars(stakes),
        gem=gem,
        rewarded=rewarded,
        fixation_ms=random.randint(*design.fixation_ms),
        cue_ms=design.cue_ms,
        feedback_ms=design.feedback_ms,
    )


def _query_order(design: Design, random: Random) -> list[int]:
    """Each condition as nearly equally often as the number of queries allows."""
    rounds, extra = divmod(design.queries, len(CONDITIONS))
    conditions = list(range(len(CONDITIONS)))
    return random.sample(conditions * rounds + random.sample(conditions, extra), design.queries)


def _query(context: Context, cast: Cast, condition: int) -> Trial:
    gem, reward = cast.gems[condition], CONDITIONS[condition][1]
    options, answer = [cast.rewards[chest] for chest in CHESTS], CHESTS.index(reward)
    show = QueryShow(gem=gem, edge=options[answer].edge, options=options, answer=answer)
    return show.trial(_check_key(context, "query", gem), CHECKS.name)


def _attention_check(design: Design, context: Context, after: int, random: Random) -> Trial:
    target_ms = random.randint(*design.target_ms)
    show = TargetShow(target_ms=target_ms, window_ms=design.target_window_ms)
    return show.trial(_check_key(context, "attention", f"after-{after}"), CHECKS.name)


def _check_key(context: Context, check: str, item: str, attempt: int = 1) -> Json:
    return {"instrument": context.name, "check": check, "attempt": attempt, "item": item}
