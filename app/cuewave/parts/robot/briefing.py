"""What participants are told about the robot task, and the quiz on it."""

from cuewave.core.money import format_amount
from cuewave.parts.base import Context
from cuewave.parts.form import Question
from cuewave.parts.robot.settings import RobotSettings
from cuewave.parts.robot.shows import Light, LineupFigure, SceneFigure, Valence
from cuewave.parts.screens import Page, page

# The index of each question's right option.
QUIZ_KEY = {"action": 0, "win": 0, "lose": 2, "chance": 0, "bonus": 0}
_POINT_OPTIONS = ["+10", "+1", "−1", "−10"]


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
        self.standard = settings.variant == "standard"
        colours: list[Light] = ["blue", "red"]
        if self.standard:
            colours = context.random("lights").sample(["blue", "yellow"], 2)
        self.lights: dict[Valence, Light] = {"win": colours[0], "lose": colours[1]}
        self.bonus = format_amount(settings.bonus, context.currency) if settings.bonus else None

    def opening(self) -> list[Page]:
        go, no_go = ("approve", "reject") if self.standard else ("repair", "ignore")
        return [
            page(
                "Welcome to the robot factory",
                "Today you are the inspector. A belt brings robots to your scanner, one at a time."
                "\n\nPlease play on your own, somewhere you won't be disturbed.",
                _scene(),
            ),
            page(
                "Two things you can do",
                f"To **{go}** a robot, **press the space bar**.\n\n"
                f"To **{no_go}** it, **do nothing**, and the belt takes it away.",
                _scene("neutral", symbol="A"),
            ),
            page(
                "Wait for the light",
                "A press counts only once the scanner's light is on. You then have a little over "
                "a second, so be quick. Holding the key down does not count.",
                _scene("neutral", symbol="A"),
            ),
        ]

    def symbols(self) -> Page:
        meaning = (
            "Some kinds should be approved, and others rejected."
            if self.standard
            else "Some kinds usually need repair, and others are usually best ignored."
        )
        return page(
            "The symbol tells you the kind",
            f"Each robot has a symbol on its chest. {meaning}\n\n"
            "Nobody will tell you which. Try things out, and learn from the points you get.",
            _LINEUP,
        )

    def winning(self) -> Page:
        light = self.lights["win"]
        return page(
            f"A {light} light: points to win",
            f"A **{light}** light with a **star** means a safe robot.\n\n"
            "The right action earns **+10** points. The wrong one earns only **+1**.",
            _scene(light, "win", "A", 10),
        )

    def losing(self) -> Page:
        light = self.lights["lose"]
        return page(
            f"A {light} light: points to lose",
            f"A **{light}** light with a **warning triangle** means a dangerous robot.\n\n"
            "The right action costs only **−1** point. The wrong one costs **−10**.",
            _scene(light, "lose", "C", -1),
        )

    def closing(self) -> list[Page]:
        if self.standard:
            chance = page(
                "The scanner makes mistakes",
                "Now and then it shows the wrong points: the worse result after a right action, "
                "or the better one after a wrong action.\n\n"
                "So don't go by a single result. Go by what works most of the time.",
                _scene(self.lights["win"], "win", "B", 1),
            )
        else:
            chance = page(
                "Usually, not always",
                "A kind that usually needs repair will now and then be fine, and the other way "
                "round.\n\nSo don't go by a single result. Watch the symbol, and go by what works "
                "most of the time. New kinds will keep arriving.",
                _LINEUP,
            )
        if not self.bonus:
            return [chance]
        bonus = page(
            "Your bonus",
            "The more often you take the action that usually brings the better points, the larger "
            f"your bonus: up to **{self.bonus}**.",
            _scene(self.lights["win"], "win", "A", 10),
        )
        return [chance, bonus]

    def everything(self) -> list[Page]:
        return [*self.opening(), self.symbols(), self.winning(), self.losing(), *self.closing()]

    def quiz(self) -> list[Question]:
        press, wait, click = "Press the space bar", "Do nothing", "Click on it"
        action = (
            ("How do you reject a robot?", [wait, press, click])
            if self.standard
            else ("How do you repair a robot?", [press, wait, click])
        )
        chance = (
            "Does the scanner sometimes show the wrong points?"
            if self.standard
            else "Do some kinds of robot need repair more often than others?"
        )
        bonus = (
            "Does how well you do change your bonus?"
            if self.bonus
            else "Should you try to get as many points as you can?"
        )
        points = "What does the right action usually bring under a {} light with a {}?"
        questions = {
            "action": action,
            "win": (points.format(self.lights["win"], "star"), _POINT_OPTIONS),
            "lose": (points.format(self.lights["lose"], "warning triangle"), _POINT_OPTIONS),
            "chance": (chance, ["Yes", "No"]),
            "bonus": (bonus, ["Yes", "No"]),
        }
        return [
            Question(name=name, label=label, type="choice", options=options)
            for name, (label, options) in questions.items()
        ]
