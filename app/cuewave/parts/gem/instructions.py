"""What people are told. It is written from the settings, so it describes the game they get."""

from math import ceil

from cuewave.core.formats import number, percent
from cuewave.core.language import N_, _, ngettext
from cuewave.parts.attractiveness import RatingShow, rating_trials
from cuewave.parts.base import Context, Trial
from cuewave.parts.gem import draw
from cuewave.parts.gem.cast import PRACTICE_GEM, Cast
from cuewave.parts.gem.design import CHESTS, Design
from cuewave.parts.gem.shows import Chest, GemFigure
from cuewave.parts.screens import Figure, Page, page, pages, pause


def _seconds(ms: int) -> tuple[int, str]:
    """The count that picks the plural, which a fraction takes too, and the number as shown."""
    return 2 if ms % 1000 else ms // 1000, number(ms / 1000)


def rules(design: Design, context: Context, cast: Cast) -> Trial:
    count, seconds = _seconds(design.cue_ms)
    one_round = ngettext(
        "Each round shows one of four gems for just {seconds} second.",
        "Each round shows one of four gems for just {seconds} seconds.",
        count,
        seconds=seconds,
    )
    actions = _(
        "Press **space**, as fast as you can, to collect it. Or **do nothing** to leave it.\n\n"
        "Some gems pay when you collect them, and some when you leave them. Find out which by "
        "trying. A gem's rule never changes."
    )
    shams = _(
        "The chests are not perfectly reliable. In about {percent} of rounds they stay shut after "
        "a right response, or open after a wrong one. So go by what **usually** works for each "
        "gem.",
        percent=percent(design.sham_probability),
    )
    content = [
        page(
            _("The gem game"),
            f"{one_round} {actions}",
            GemFigure(name="gem-actions", gem=PRACTICE_GEM),
        ),
        *(_reward_page(cast, reward) for reward in CHESTS),
        page(
            _("When the chests stay shut"),
            _("After a wrong response, neither chest opens. You never lose anything.")
            + (f"\n\n{shams}" if design.sham_probability else ""),
            cast.timeline("immediate", won=False),
        ),
    ]
    if design.attention_checks or design.query_every:
        content.append(_checks_page(design))
    if design.lottery:
        terms = draw.description(design, cast, context.currency)
        content.append(page(_("The lottery"), terms, Figure(name="gem-ticket")))
    return pages(content, _("Try it out") if design.practice_trials else _("Continue"))


def _reward_page(cast: Cast, chest: Chest) -> Page:
    reward = cast.named(chest)
    if cast.rewards[chest].edge == "orange":
        title = _("Orange edge: {reward}", reward=reward)
        pays = _("A gem whose edge is **orange** can pay **{reward}**.", reward=reward)
    else:
        title = _("Blue edge: {reward}", reward=reward)
        pays = _("A gem whose edge is **blue** can pay **{reward}**.", reward=reward)
    place = (
        _("When you win, the money drops into the chest right beside you.")
        if chest == "immediate"
        else _("When you win, the money drops into the chest far down the road.")
    )
    warning = _("The edge tells you the reward. It does not tell you whether to press.")
    figure = cast.timeline(chest, won=True).model_copy(update={"gem": PRACTICE_GEM})
    return page(title, f"{pays} {place}\n\n{warning}", figure)


def _checks_page(design: Design) -> Page:
    count, seconds = _seconds(design.target_window_ms)
    why = _("Now and then this target appears, to check that you are paying attention.")
    how = ngettext(
        "**Wait until it disappears**, then press the space bar within {seconds} second.",
        "**Wait until it disappears**, then press the space bar within {seconds} seconds.",
        count,
        seconds=seconds,
    )
    query = _("Every so often the game stops to ask which reward a gem pays. Take your time there.")
    told = ((f"{why} {how}", design.attention_checks), (query, design.query_every))
    text = "\n\n".join(text for text, used in told if used)
    figure = Figure(name="gem-target") if design.attention_checks else None
    return page(_("Stay alert"), text, figure)


def before_practice(design: Design, loop: int) -> Trial:
    trials = design.practice_trials
    needed = next(
        right for right in range(trials + 1) if right / trials >= design.practice_accuracy
    )
    goal = ngettext(
        "Get {needed} of {count} round right to move on.",
        "Get {needed} of {count} rounds right to move on.",
        trials,
        needed=needed,
    )
    if loop == 1:
        task = _("Work out whether to collect this practice gem or leave it.")
        truth = _("In practice, the chests always tell the truth.")
        return pause(_("Practice"), f"{task} {goal} {truth}")
    advice = _(
        "If the chests stayed shut, try the other response: collect the gem with the space bar, "
        "or leave it by doing nothing."
    )
    return pause(_("Let's practise again"), f"{advice} {goal}")


def before_task(design: Design, cast: Cast) -> Trial:
    lines = {"orange": N_("**Orange** edge: {reward}"), "blue": N_("**Blue** edge: {reward}")}
    edges = "\n".join(
        f"- {_(lines[terms.edge], reward=cast.named(chest))}"
        for chest, terms in cast.rewards.items()
    )
    # Translators: the plural follows the minutes. There are always at least four rounds.
    length = ngettext(
        "{rounds} rounds, about {count} minute. Keep a finger on the space bar.",
        "{rounds} rounds, about {count} minutes. Keep a finger on the space bar.",
        ceil(design.playing_minutes),
        rounds=design.trials,
    )
    title = _("Ready for the real game?") if design.practice_trials else _("Ready to play?")
    return pause(title, f"{length}\n\n{edges}")


def gem_ratings(design: Design, context: Context, cast: Cast, time: str) -> list[Trial]:
    """`time` is before or after. The gems have no edge here, to keep the rewards out of it."""
    if not design.rate_gems:
        return []
    prompt = (
        _("How attractive is this gem now?")
        if time == "after"
        else _("How attractive is this gem?")
    )
    gems = {
        gem: RatingShow(prompt=prompt, figure=GemFigure(name="gem", gem=gem), anchors=[])
        for gem in cast.gems
    }
    return rating_trials(f"{context.name}-{time}", gems, context.random(f"ratings {time}"))
