"""Small robot-trials tables, written out or played at random."""

import numpy as np
import pandas as pd

TYPES = {
    "gw": ("win", "go"),
    "ngw": ("win", "no-go"),
    "gal": ("lose", "go"),
    "ngal": ("lose", "no-go"),
}


def session_of(trials, subject="a", session=1, **columns):
    """`trials` are (robot, accuracy, sham). The second half is block 2."""
    rows = []
    for trial, (robot, accuracy, sham) in enumerate(trials, 1):
        valence, action = TYPES[robot]
        choice = int(accuracy == (action == "go"))
        better, worse = (10, 1) if valence == "win" else (-1, -10)
        rows.append(
            {"subject": subject, "session": session, "block": 1 + (trial > len(trials) / 2)}
            | {"trial": trial, "stimulus": list(TYPES).index(robot) + 1}
            | {"valence": valence, "action": action, "choice": choice}
            | {"rt": 0.4 + trial / 1000 if choice else None, "accuracy": accuracy, "sham": sham}
            | {"outcome": better if accuracy != sham else worse}
        )
    return pd.DataFrame(rows).assign(**{"excluded": 0, "complete": 1, "valid": 1} | columns)


def study_of(people, sessions=(1,), rounds=10, seed=0, skill=0.7):
    rng = np.random.default_rng(seed)
    return pd.concat(
        session_of(
            [
                (robot, int(rng.random() < skill), int(rng.random() < 0.2))
                for robot in [*TYPES] * rounds
            ],
            f"s{seed}-{person}",
            session,
        )
        for person in range(people)
        for session in sessions
    ).reset_index(drop=True)
