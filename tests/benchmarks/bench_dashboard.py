"""Every dashboard page through gunicorn, against the limit of 300 ms, and what drawing the overview
does to a participant's saves. Arguments, if any, are the numbers of sessions to try."""

import os
import re
import sys
import threading
import time
from contextlib import contextmanager
from itertools import count, product
from statistics import median, quantiles

import httpx

from cuewave.conduct.simulation.people import DESKTOP
from cuewave.operations import accounts
from tests.benchmarks.homes import ENGINES, empty_lab
from tests.benchmarks.population import populated_study
from tests.support.servers import Gunicorn
from tests.support.studies import prolific_link

LIMIT_MS = 300
STUDY = "/admin/studies/study"
PAGES = {
    "studies": "/admin/",
    "overview": STUDY,
    **{page: f"{STUDY}/{page}" for page in ("figures", "people", "recruitment", "payments")},
    "flagged people": f"{STUDY}/people?show=flagged",
    "review a batch": f"{STUDY}/batches/review?wave=1&platform=prolific&route=bonus",
    **{page: f"{STUDY}/{page}" for page in ("exports", "methods", "setup", "file", "wording")},
    "access": "/admin/access",
    "audit log": "/admin/audit",
}


def timed_ms(request, *arguments, **options):
    start = time.perf_counter()
    request(*arguments, **options).raise_for_status()
    return (time.perf_counter() - start) * 1000


@contextmanager
def signed_in(lab, url):
    form = {"email": "owner@lab.example", "password": accounts.new_password()}
    accounts.add_user(lab, *form.values())
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as web:
        token = re.search('"csrf_token" value="(.*?)"', web.get("/admin/sign-in").text)[1]
        web.post("/admin/sign-in", data=form | {"csrf_token": token})
        yield web


def time_pages(web):
    included = web.get(f"{STUDY}/people?show=included").text
    pages = PAGES | {"one person": re.search(f'"({STUDY}/people/.*?)"', included)[1]}
    slowest = 0
    for name, path in pages.items():
        first, *later = (timed_ms(web.get, path) for _ in range(8))
        slowest = max(slowest, median(later))
        print(f"  {name:<16} median {median(later):4.0f} ms   first {first:4.0f} ms")
    print(f"  The slowest page is {'within' if slowest <= LIMIT_MS else 'OVER'} {LIMIT_MS} ms.")


def time_saves(url, researcher):
    with httpx.Client(base_url=url, trust_env=False) as web:
        enter = prolific_link().replace("?", "/enter?")
        credentials, numbers = web.post(enter, json={"device": DESKTOP}).json(), count()

        def report(when):
            times = []
            for _ in range(200):
                event = {"tab": 1, "number": next(numbers), "kind": "focus", "age_ms": 0}
                times.append(
                    timed_ms(web.post, "/play/save", json=credentials | {"events": [event]})
                )
                time.sleep(0.01)
            p99 = quantiles(times, n=100)[98]
            print(f"  A save, {when}: median {median(times):.1f} ms, p99 {p99:.0f} ms")

        def draw():
            while not done.is_set():
                researcher.get(STUDY)
                researcher.get(f"{STUDY}/figures")

        report("alone")
        done, drawing = threading.Event(), threading.Thread(target=draw)
        drawing.start()
        try:
            report("while the overview is drawn without pause")
        finally:
            done.set()
            drawing.join()


def measure(lab):
    # One worker, so that the saves and the pages have to share it.
    with Gunicorn(lab.settings, "--workers", "1") as server, signed_in(lab, server.url) as web:
        time_pages(web)
        time_saves(server.url, web)


if __name__ == "__main__":
    for engine, sessions in product(ENGINES, map(int, sys.argv[1:] or (1000, 10_000))):
        with empty_lab(engine) as lab:
            populated_study(lab, sessions)
            print(f"{engine}, {sessions:,} sessions (load {os.getloadavg()[0]:.1f})")
            measure(lab)
