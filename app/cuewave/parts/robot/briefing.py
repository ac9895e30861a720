"""What participants are told about the robot task, and the quiz on it."""

from functools import cached_property
from typing import NamedTuple

from cuewave.core.formats import money, number
from cuewave.core.language import N_, _, ngettext
from cuewave.parts.base import Context, Trial
from cuewave.parts.form import Question
from cuewave.parts.robot.settings import RobotSettings
from cuewave.parts.robot.shows import Light, LineupFigure, SceneFigure, Valence
from cuewave.parts.screens import Page, page, pause

# The index of each question's right option.
QUIZ_KEY = {"action": 0, "win": 0, "lose": 2, "chance": 0, "bonus": 0}
_POINT_OPTIONS = ["+10", "+1", "−1", "−10"]
_JUST_OVER_A_SECOND_MS = range(1100, 1501)
_OFTEN = 0.3
_USUAL_TRIALS = 240


class _LightWords(NamedTuple):
    title: str
    meaning: str
    question: str


# Written out, as a colour's word changes with its sentence in most languages.
_LIGHTS = {
    ("win", "blue"): _LightWords(
        N_("A blue light: points to win"),
        N_("A **blue** light with a **star** means a safe robot."),
        N_("What does the right action usually bring under a blue light with a star?"),
    ),
    ("win", "yellow"): _LightWords(
        N_("A yellow light: points to win"),
        N_("A **yellow** light with a **star** means a safe robot."),
        N_("What does the right action usually bring under a yellow light with a star?"),
    ),
    ("lose", "blue"): _LightWords(
        N_("A blue light: points to lose"),
        N_("A **blue** light with a **warning triangle** means a dangerous robot."),
        N_("What does the right action usually bring under a blue light with a warning triangle?"),
    ),
    ("lose", "yellow"): _LightWords(
        N_("A yellow light: points to lose"),
        N_("A **yellow** light with a **warning triangle** means a dangerous robot."),
        N_(
            "What does the right action usually bring under a yellow light with a warning triangle?"
        ),
    ),
    ("lose", "red"): _LightWords(
        N_("A red light: points to lose"),
        N_("A **red** light with a **warning triangle** means a dangerous robot."),
        N_("What does the right action usually bring under a red light with a warning triangle?"),
    ),
}


def _scene(
    light: Light | None = None,
    domain: Valence | None = None,
    symbol: str | None = None,
    points: int | None = None,
) -> SceneFigure:
    symbol = symbol and f"practice-{symbol}"
    return SceneFigure(name="robot-scene", light=light, domain=domain, symbol=symbol, points=points)


_LINEUP = LineupFigure(name="robot-lineup", symbols=[f"practice-{letter}" for letter in "ABCD"])


class Briefing:
    """The standard task has people approve or reject robots; the modified, repair or ignore."""

    def __init__(self, settings: RobotSettings, context: Context) -> None:
        self.settings, self.standard = settings, settings.standard
        colours: list[Light] = ["blue", "red"]
        if self.standard:
            colours = context.random("lights").sample(["blue", "yellow"], 2)
        self.lights: dict[Valence, Light] = {"win": colours[0], "lose": colours[1]}
        self._currency = context.currency

    @cached_property
    def bonus(self) -> str | None:
        return money(self.settings.bonus, self._currency) if self.settings.bonus else None

    def opening(self) -> list[Page]:
        if self.standard:
            actions = _(
                "To **approve** a robot, **press the space bar**.\n\n"
                "To **reject** it, **do nothing**, and the belt takes it away."
            )
        else:
            actions = _(
                "To **repair** a robot, **press the space bar**.\n\n"
                "To **ignore** it, **do nothing**, and the belt takes it away."
            )
        return [
            page(
                _("Welcome to the robot factory"),
                _(
                    "Today you are the inspector. A belt brings robots to your scanner, one at a "
                    "time.\n\nPlease play on your own, somewhere you won't be disturbed."
                ),
                _scene(),
            ),
            page(_("Two things you can do"), actions, _scene("neutral", symbol="A")),
            page(_("Wait for the light"), self._time_to_press(), _scene("neutral", symbol="A")),
        ]

    def _time_to_press(self) -> str:
        window_ms = self.settings.timing.window
        if window_ms in _JUST_OVER_A_SECOND_MS:
            return _(
                "A press counts only once the scanner's light is on. You then have a little "
                "over a second, so be quick. Holding the key down does not count."
            )
        if window_ms == 1000:
            return _(
                "A press counts only once the scanner's light is on. You then have one second. "
                "Holding the key down does not count."
            )
        return _(
            "A press counts only once the scanner's light is on. You then have {seconds} seconds. "
            "Holding the key down does not count.",
            seconds=number(window_ms / 1000),
        )

    def symbols(self) -> Page:
        if self.standard:
            meaning = _("Some kinds should be approved, and others rejected.")
        elif self.settings.sham_share:
            meaning = _("Some kinds usually need repair, and others are usually best ignored.")
        else:
            meaning = _("Some kinds need repair, and others are best ignored.")
        where = _("Each robot has a symbol on its chest.")
        how = _("Nobody will tell you which. Try things out, and learn from the points you get.")
        return page(_("The symbol tells you the kind"), f"{where} {meaning}\n\n{how}", _LINEUP)

    def winning(self) -> Page:
        light = self.lights["win"]
        words = _LIGHTS["win", light]
        points = _("The right action earns **+10** points. The wrong one earns only **+1**.")
        return page(
            _(words.title), f"{_(words.meaning)}\n\n{points}", _scene(light, "win", "A", 10)
        )

    def losing(self) -> Page:
        light = self.lights["lose"]
        words = _LIGHTS["lose", light]
        points = _("The right action costs only **−1** point. The wrong one costs **−10**.")
        return page(
            _(words.title), f"{_(words.meaning)}\n\n{points}", _scene(light, "lose", "C", -1)
        )

    def _chance(self) -> Page:
        """Like the paper, it gives no figure."""
        share = self.settings.sham_share
        if not share:
            text = _(
                "The same action is always right for the same kind of robot, and the points "
                "always tell you whether you took it."
            )
            return page(_("You can trust the points"), text, _LINEUP)
        if self.standard:
            seldom = N_(
                "Now and then it shows the wrong points: the worse result after a right "
                "action, or the better one after a wrong action.\n\n"
                "So don't go by a single result. Go by what works most of the time."
            )
            often = N_(
                "Quite often it shows the wrong points: the worse result after a right "
                "action, or the better one after a wrong action.\n\n"
                "So don't go by a single result. Go by what works most of the time."
            )
            scene = _scene(self.lights["win"], "win", "B", 1)
            text = _(often if share >= _OFTEN else seldom)
            return page(_("The scanner makes mistakes"), text, scene)
        seldom = N_(
            "A kind that usually needs repair will now and then be fine, and the other "
            "way round.\n\nSo don't go by a single result. Watch the symbol, and go by "
            "what works most of the time. New kinds will keep arriving."
        )
        often = N_(
            "A kind that usually needs repair will quite often be fine, and the other "
            "way round.\n\nSo don't go by a single result. Watch the symbol, and go by "
            "what works most of the time. New kinds will keep arriving."
        )
        return page(_("Usually, not always"), _(often if share >= _OFTEN else seldom), _LINEUP)

    def closing(self) -> list[Page]:
        chance = self._chance()
        if not self.bonus:
            return [chance]
        bonus = page(
            _("Your bonus"),
            _(
                "The more often you take the action that usually brings the better points, the "
                "larger your bonus: up to **{amount}**.",
                amount=self.bonus,
            ),
            _scene(self.lights["win"], "win", "A", 10),
        )
        return [chance, bonus]

    def everything(self) -> list[Page]:
        return [*self.opening(), self.symbols(), self.winning(), self.losing(), *self.closing()]

    def before_block(self, block: int) -> Trial:
        blocks = self.settings.blocks
        if block > 1:
            title = _("Block {done} of {blocks} is done", done=block - 1, blocks=blocks)
            rest = _("Take a short break. The next robots are all **new kinds**.")
            return pause(_("Halfway there") if 2 * (block - 1) == blocks else title, rest)
        text = _("Rest a finger on the space bar.")
        if blocks > 2 or self.settings.trials > _USUAL_TRIALS:
            length = ngettext(
                "You will see {robots} robots, in {count} block.",
                "You will see {robots} robots, in {count} blocks.",
                blocks,
                robots=number(self.settings.trials),
            )
            text = f"{length}\n\n{text}"
        return pause(_("Your shift starts now"), text)

    def quiz(self) -> list[Question]:
        """In English, as the exports have it. A question translates itself when it is shown."""
        press, wait, click = N_("Press the space bar"), N_("Do nothing"), N_("Click on it")
        action = (
            (N_("How do you reject a robot?"), [wait, press, click])
            if self.standard
            else (N_("How do you repair a robot?"), [press, wait, click])
        )
        if not self.settings.sham_share:
            chance = N_("Is the same action always right for the same kind of robot?")
        elif self.standard:
            chance = N_("Does the scanner sometimes show the wrong points?")
        else:
            chance = N_("Do some kinds of robot need repair more often than others?")
        bonus = (
            N_("Does how well you do change your bonus?")
            if self.bonus
            else N_("Should you try to get as many points as you can?")
        )
        yes_or_no = [N_("Yes"), N_("No")]
        questions = {
            "action": action,
            "win": (_LIGHTS["win", self.lights["win"]].question, _POINT_OPTIONS),
            "lose": (_LIGHTS["lose", self.lights["lose"]].question, _POINT_OPTIONS),
            "chance": (chance, yes_or_no),
            "bonus": (bonus, yes_or_no),
        }
        return [
            Question(name=name, label=label, type="choice", options=options)
            for name, (label, options) in questions.items()
        ]
