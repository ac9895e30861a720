"""Every page, the main forms, the API and participants' calls, through gunicorn: on studies of the
papers' size and ten times that, and then on a study file and one ten times as long. It also shows
what drawing the overview does to a participant's saves.

The argument `postgresql` chooses that database, whose own CPU time is not counted. The benchmark
fails if a page is left out.
"""

import sys
import threading
import time
from itertools import count
from statistics import median, quantiles

import httpx

from cuewave.conduct.simulation.people import DESKTOP
from cuewave.web.app import create_app
from tests.benchmarks import tour_of_sessions, tour_of_setup
from tests.benchmarks.homes import ENGINES, empty_lab
from tests.benchmarks.specimens import long_draft, three_studies
from tests.benchmarks.timed_site import timed_site
from tests.benchmarks.timings import SCALES, SESSIONS, check_covered, print_comparison
from tests.benchmarks.tour_of_sessions import STUDY
from tests.support.studies import prolific_link

ELSEWHERE = {
    "front": "it only redirects",
    "participant.landing_with_a_slash": "it only redirects",
    "echo.echo": "it repeats what it was sent, for `doctor`",
    "experiments_address.reach": "its answer is fixed",
    "experiments_address.pdf_viewer": "its answer is fixed",
    "admin.download_backup": "it sends the file that bench_restore makes, as it is",
}


def timed_ms(request, *arguments, **options):
    start = time.perf_counter()
    request(*arguments, **options).raise_for_status()
    return (time.perf_counter() - start) * 1000


def time_saves(site):
    with httpx.Client(base_url=site.server.url, trust_env=False) as web:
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
                site.researcher.get(STUDY)
                site.researcher.get(f"{STUDY}/figures")

        report("alone")
        done, drawing = threading.Event(), threading.Thread(target=draw)
        drawing.start()
        try:
            report("while the overview is drawn without pause")
        finally:
            done.set()
            drawing.join()


def pages_of(app):
    rules = app.url_map.iter_rules()
    return {rule.endpoint for rule in rules if "GET" in rule.methods and not rule.build_only}


def measure(engine):
    by_sessions, by_scale, visited = {}, {}, set()
    for sessions in SESSIONS:
        with empty_lab(engine) as lab:
            three_studies(lab, sessions)
            with timed_site(lab) as site:
                print(f"{engine}, {sessions:,} sessions")
                time_saves(site)
                tour_of_sessions.tour(site)
        by_sessions[f"{sessions:,} sessions"], visited = site.times, visited | site.endpoints
    print_comparison(f"{engine}: pages by the number of sessions", by_sessions, in_ms=True)
    for scale in SCALES:
        with empty_lab(engine) as lab:
            long_draft(lab, scale)
            with timed_site(lab) as site:
                tour_of_setup.tour(site, scale)
            pages = pages_of(create_app(lab))
        by_scale[f"{scale} × the file"], visited = site.times, visited | site.endpoints
    print_comparison(f"{engine}: pages by the size of the study file", by_scale, in_ms=True)
    check_covered("Pages", pages, visited, ELSEWHERE)


if __name__ == "__main__":
    (word,) = sys.argv[1:] or ["sqlite"]
    measure({engine.lower(): engine for engine in ENGINES}[word.lower()])
