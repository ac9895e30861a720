"""One rehearsal. `bench_rehearsal` runs this file on two versions of cuewave, so it uses only what
both have. It prints one line of JSON."""

import gc
import hashlib
import json
import multiprocessing
import sys
import time
from dataclasses import replace
from datetime import UTC, datetime
from statistics import quantiles

from sqlalchemy import Text, cast, select

from cuewave.conduct.lab import open_lab
from cuewave.conduct.simulation import simulate
from cuewave.conduct.studies.lifecycle import create_study
from cuewave.store.base import Base
from cuewave.study.starters import preset_text
from cuewave.web.app import create_app
from tests.benchmarks.homes import empty_lab
from tests.support.experiments import Experimenter, own_study

_TABLES = ("participants", "sessions", "part_runs", "trials", "responses", "verdicts", "ledger")


def digest(lab):
    found = hashlib.sha256()
    with lab.db.reading() as connection:
        for table in map(Base.metadata.tables.get, _TABLES):
            columns = [cast(each, Text) for each in table.c if each.name != "token"]
            query = select(*columns).order_by(*table.primary_key)
            for rows in connection.execute(query.execution_options(yield_per=5000)).partitions():
                found.update(repr(list(map(tuple, rows))).encode())
    return found.hexdigest()[:8]


def timed(lab, people):
    """The CPU time is this process's, so it leaves out PostgreSQL's own."""
    marks, cpu = [time.perf_counter()], time.process_time()
    simulate(lab, "rehearsed", people, 1, lambda: marks.append(time.perf_counter()))
    found = {"seconds": time.perf_counter() - marks[0], "CPU": time.process_time() - cpu}
    middle = marks[people // 2]
    return found | {"first half": middle - marks[0], "second half": marks[-1] - middle}


def _save_until(settings, ready, stop, results):
    player = Experimenter(create_app(open_lab(settings)).test_client(), "player")
    player.send([{}])
    gc.freeze()
    ready.set()
    waits = []
    while not stop.wait(0.02):
        began = time.perf_counter()
        player.send([{"rt": 500}])
        waits.append(1000 * (time.perf_counter() - began))
    results.put(waits)


def beside_saves(lab, work):
    own_study(lab)
    processes = multiprocessing.get_context("spawn")
    ready, stop, results = processes.Event(), processes.Event(), processes.Queue()
    arguments = (lab.settings, ready, stop, results)
    processes.Process(target=_save_until, args=arguments, daemon=True).start()
    assert ready.wait(120)
    seconds = work()["seconds"]
    stop.set()
    waits = results.get(timeout=120)
    cuts = quantiles(waits, n=100, method="inclusive")
    found = {"seconds": seconds, "saves": len(waits)}
    return found | {"median ms": cuts[49], "p99 ms": cuts[98], "worst ms": max(waits)}


if __name__ == "__main__":
    engine, preset, people, *beside = sys.argv[1:]
    # As the `cuewave` command does.
    gc.set_threshold(20_000)
    with empty_lab(engine) as lab:
        still = replace(lab, clock=lambda: datetime(2026, 6, 1, tzinfo=UTC))
        create_study(still, "rehearsed", preset_text(preset))
        if beside:
            print(json.dumps(beside_saves(lab, lambda: timed(still, int(people)))))
        else:
            print(json.dumps(timed(still, int(people)) | {"stored": digest(lab)}))
