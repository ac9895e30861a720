"""What people are told. It is written from the settings, so it describes the game they get."""

from math import ceil

from cuewave.core.words import count_of
from cuewave.parts.attractiveness import RatingShow, rating_trials
from cuewave.parts.base import Context, Trial
from cuewave.parts.gem import draw
from cuewave.parts.gem.cast import PRACTICE_GEM, Cast
from cuewave.parts.gem.design import CHESTS, Design
from cuewave.parts.gem.shows import Chest, GemFigure
from cuewave.parts.screens import Figure, Page, page, pages, pause


def rules(design: Design, context: Context, cast: Cast) -> Trial:
    shams = (
        f"The chests are not perfectly reliable. In about {draw.percent(design.sham_probability)} "
        "of rounds they stay shut after a right response, or open after a wrong one. So go by "
        "what **usually** works for each gem."
    )
    content = [
        page(
            "The gem game",
            f"Each round shows one of four gems for just {design.cue_ms / 1000:g} seconds. Press "
            "**space**, as fast as you can, to collect it. Or **do nothing** to leave it.\n\n"
            "Some gems pay when you collect them, and some when you leave them. Find out which by "
            "trying. A gem's rule never changes.",
            GemFigure(name="gem-actions", gem=PRACTICE_GEM),
        ),
        *(_reward_page(cast, reward) for reward in CHESTS),
        page(
            "When the chests stay shut",
            "After a wrong response, neither chest opens. You never lose anything."
            + (f"\n\n{shams}" if design.sham_probability else ""),
            cast.timeline("immediate", won=False),
        ),
    ]
    if design.attention_checks or design.query_every:
        content.append(_checks_page(design))
    if design.lottery:
        terms = draw.description(design, cast, context.currency)
        content.append(page("The lottery", terms, Figure(name="gem-ticket")))
    return pages(content, "Try it out" if design.practice_trials else "Continue")


def _reward_page(cast: Cast, reward: Chest) -> Page:
    edge = cast.rewards[reward].edge
    place = "right beside you" if reward == "immediate" else "far down the road"
    return page(
        f"{edge.capitalize()} edge: {cast.named(reward)}",
        f"A gem whose edge is **{edge}** can pay **{cast.named(reward)}**. When you win, the "
        f"money drops into the chest {place}.\n\n"
        "The edge tells you the reward. It does not tell you whether to press.",
        cast.timeline(reward, won=True).model_copy(update={"gem": PRACTICE_GEM}),
    )


def _checks_page(design: Design) -> Page:
    target = (
        "Now and then this target appears, to check that you are paying attention. **Wait until "
        f"it disappears**, then press the space bar within {design.target_window_ms / 1000:g} "
        "seconds."
    )
    query = "Every so often the game stops to ask which reward a gem pays. Take your time there."
    told = ((target, design.attention_checks), (query, design.query_every))
    text = "\n\n".join(text for text, used in told if used)
    return page("Stay alert", text, Figure(name="gem-target") if design.attention_checks else None)


def before_practice(design: Design, loop: int) -> Trial:
    trials = design.practice_trials
    needed = next(
        right for right in range(trials + 1) if right / trials >= design.practice_accuracy
    )
    goal = f"Get {needed} of {trials} rounds right to move on."
    if loop == 1:
        return pause(
            "Practice",
            f"Work out whether to collect this practice gem or leave it. {goal} In practice, the "
            "chests always tell the truth.",
        )
    return pause(
        "Let's practise again",
        "If the chests stayed shut, try the other response: collect the gem with the space bar, "
        f"or leave it by doing nothing. {goal}",
    )


def before_task(design: Design, cast: Cast) -> Trial:
    edges = "\n".join(
        f"- **{terms.edge.capitalize()}** edge: {cast.named(reward)}"
        for reward, terms in cast.rewards.items()
    )
    minutes = count_of(ceil(design.playing_minutes), "minute", "minutes")
    length = f"{design.trials} rounds, about {minutes}"
    title = "Ready for the real game?" if design.practice_trials else "Ready to play?"
    return pause(title, f"{length}. Keep a finger on the space bar.\n\n{edges}")


def gem_ratings(design: Design, context: Context, cast: Cast, time: str) -> list[Trial]:
    """`time` is before or after. The gems have no edge here, to keep the rewards out of it."""
    if not design.rate_gems:
        return []
    prompt = "How attractive is this gem" + (" now?" if time == "after" else "?")
    gems = {
        gem: RatingShow(prompt=prompt, figure=GemFigure(name="gem", gem=gem), anchors=[])
        for gem in cast.gems
    }
    return rating_trials(f"{context.name}-{time}", gems, context.random(f"ratings {time}"))
