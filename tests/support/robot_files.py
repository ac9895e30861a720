"""Made-up people in the two layouts of the robot paper's files, each with a known fate."""

import pandas as pd

ROBOTS = {
    "gw": ("win", "go"),
    "ngw": ("win", "no-go"),
    "gal": ("lose", "go"),
    "ngal": ("lose", "no-go"),
}
POINTS = {"win": (1, 10), "lose": (-10, -1)}


def mostly_right(trial, valence, correct):
    """On four trials in five."""
    return correct if trial % 5 else 1 - correct


# Whether each presses, given the trial's number, its valence and the right choice.
PLAYERS = {
    "a-careful": mostly_right,
    "b-inattentive": mostly_right,
    "c-eager": lambda trial, valence, correct: 1 if valence == "win" else correct,
    "d-fearful": lambda trial, valence, correct: 0 if valence == "lose" else correct,
    "e-guessing": lambda trial, valence, correct: trial // 4 % 2,
    "f-zigzagging": mostly_right,
}


def trials(layout="modified", people=None, session=1):
    """Two blocks of 120 trials a person. A modified block has 12 robots, and a standard one 4."""
    rounds_a_robot = 10 if layout == "modified" else 30
    rows = []
    for subject, presses in list(PLAYERS.items())[:people]:
        for index in range(240):
            trial, block, round_ = index + 1, index // 120 + 1, index // 4
            robot = list(ROBOTS)[index % 4]
            valence, action = ROBOTS[robot]
            stimulus = 4 * (round_ // rounds_a_robot) + index % 4 + 1
            correct = int(action == "go")
            choice, sham = presses(trial, valence, correct), int(trial % 7 == 0)
            accuracy = int(choice == correct)
            rows.append(
                {"subject": subject, "session": session, "block": block, "runsheet": f"{block}a"}
                | {"trial": trial, "exposure": round_ % rounds_a_robot + 1, "stimulus": stimulus}
                | {"valence": valence, "action": action, "robot": robot, "rune": f"r{stimulus}"}
                | {"rune_set": "made-up", "color": {"win": "blue", "lose": "red"}[valence]}
                | {
                    "correct": correct,
                    "choice": choice,
                    "rt": (300 + trial) / 1000 * choice or None,
                }
                | {"accuracy": accuracy, "sham": sham, "outcome": POINTS[valence][accuracy != sham]}
                | {"total_keys": choice}
            )
    frame = pd.DataFrame(rows)
    if layout == "modified":
        return frame.drop(columns="color")
    return frame.drop(columns=["runsheet", "rune_set"]).rename(columns={"total_keys": "totalkeys"})


# A scale's last item is its attention item.
_ANSWERS = {
    "gad7": [1, 1, 2, 0, 0, 3, 1, 0],
    "dass": [0, 0, 1, 2, 2, 1, 0, 3],
    "7u7d": [0, 0, 1, 1, 2, 0, 0, 3, 1, 1, 0, 2, 2, 1, 0],
    "bisbas": [3, 3, 2, 2, 1, 0, 0, 1, 3, 2, 2, 1, 0],
}


def surveys(layout="modified", people=None):
    rows = []
    for number, subject in enumerate(list(PLAYERS)[:people]):
        row = {"subject": subject, "session": 1}
        row["mood" if layout == "modified" else "slider"] = (number + 1) / 8
        for scale in ("gad7", "dass" if layout == "modified" else "7u7d", "bisbas"):
            row |= {f"{scale}_q{item:02}": value for item, value in enumerate(_ANSWERS[scale], 1)}
            row[f"{scale}_rt"] = 40.5
            if layout == "modified":
                row[f"{scale}_zz"] = 1 if subject == "f-zigzagging" else 0.25
        if subject == "b-inattentive":
            row |= {"gad7_q08": 3, "bisbas_q13": 3}
        rows.append(row)
    frame = pd.DataFrame(rows)
    return frame if layout == "modified" else frame.rename(columns=lambda c: c.replace("_", "-"))
