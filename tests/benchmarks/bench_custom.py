"""Exporting `custom-trials`, beside the usual script for NivTurk's one JSON file a person."""

import io
import json
import time
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pandas as pd

from cuewave.conduct.lab import open_lab
from cuewave.core.settings import Settings
from cuewave.web.app import create_app
from tests.support.experiments import Experimenter, own_study
from tests.support.studies import exported_bytes

ROWS = 240


def jspsych_data(random):
    trials = [
        {
            "task": "test",
            "stimulus": f'<img class="cue" src="img/{random.randrange(24)}.png">',
            "response": random.choice("fj"),
            "rt": random.randrange(250, 1400),
            "correct": random.random() < 0.8,
            "position": [random.randrange(800), random.randrange(600)],
            "trial_type": "html-keyboard-response",
            "trial_index": index,
            "plugin_version": "2.2.0",
            "time_elapsed": 1500 * index,
        }
        for index in range(ROWS - 1)
    ]
    return [*trials, {"trial_type": "survey-text", "response": {"Q0": "It was fine, thanks."}}]


def with_pandas(folder):
    frames = [
        pd.DataFrame(json.loads(path.read_text())).assign(subject=path.stem)
        for path in sorted(folder.glob("*.json"))
    ]
    return pd.concat(frames).to_csv(index=False).encode()


def best_cpu_seconds(work, rows):
    times = []
    for _ in range(3):
        began = time.process_time()
        content = work()
        times.append(time.process_time() - began)
    assert len(pd.read_csv(io.BytesIO(content))) == rows
    return min(times)


def measure(sessions, folder):
    lab = open_lab(Settings(home=folder / "home"))
    own_study(lab)
    client = create_app(lab).test_client()
    for number in range(sessions):
        data = jspsych_data(Random(number))
        (folder / f"{number}.json").write_text(json.dumps(data))
        Experimenter(client, f"P{number}").complete(data)
    ours = best_cpu_seconds(lambda: exported_bytes(lab, "custom-trials"), sessions * ROWS)
    theirs = best_cpu_seconds(lambda: with_pandas(folder), sessions * ROWS)
    print(f"{sessions * ROWS:>7,} rows: cuewave {ours:.2f} s, pandas {theirs:.2f} s of CPU")
    lab.db.engine.dispose()


if __name__ == "__main__":
    for count in (20, 400):
        with TemporaryDirectory() as name:
            measure(count, Path(name))
