"""Lets the tests' researchers and participants use a real server, and times what it does."""

import time
from contextlib import contextmanager
from statistics import median

import httpx
from flask import Flask
from werkzeug import Request, Response

from cuewave.web.app import create_app
from tests.benchmarks.timings import Took, cpu_seconds
from tests.support.servers import Gunicorn, wait_until
from tests.web.admin.researcher import Researcher

_VIEWS = 3


class TimedSite:
    """`app` passes each request on. Only the wait for the server is timed, not reading the page."""

    def __init__(self, lab, server, http):
        self.lab, self.server, self._http = lab, server, http
        self.times, self.endpoints, self._requests = {}, set(), []
        self._addresses = create_app(lab).url_map.bind("localhost")
        self.app = Flask(__name__)
        self.app.extensions["cuewave"] = lab
        self.app.wsgi_app = Request.application(self._pass_on)
        self.researcher = Researcher(self.app)
        wait_until(self._is_at_rest)
        self.view("(a request for the server's health)", "/healthz")

    def _is_at_rest(self):
        """It answers before its helper for long work has loaded."""
        used = cpu_seconds(self.server.process.pid)
        time.sleep(0.5)
        return cpu_seconds(self.server.process.pid) - used < 0.01

    def _pass_on(self, request):
        self.endpoints.add(self._addresses.match(request.path, request.method)[0])
        sent = {"headers": dict(request.headers), "content": request.get_data()}
        used, began = cpu_seconds(self.server.process.pid), time.perf_counter()
        reply = self._http.request(request.method, request.full_path, **sent)
        self._requests.append(
            Took(time.perf_counter() - began, cpu_seconds(self.server.process.pid) - used)
        )
        self._http.cookies.clear()
        assert reply.status_code < 400, (request.full_path, reply.status_code, reply.text[:2000])
        headers = (each for each in reply.headers.multi_items() if each[0] != "content-encoding")
        return Response(reply.content, reply.status_code, list(headers))

    @contextmanager
    def timing(self, name):
        """All the requests within, as of a form and the page that it leads to."""
        self._requests = []
        yield
        self.times[name] = Took(*map(sum, zip(*self._requests, strict=True)))

    def view(self, name, path, views=_VIEWS):
        """The median, and so as a rule not the first, which compiles templates and queries."""
        self._requests = []
        for _ in range(views):
            reply = self.researcher.get(path)
        self.times[name] = Took(*map(median, zip(*self._requests, strict=True)))
        return reply.text if reply.mimetype == "text/html" else None

    def submit(self, name, path, leads_to, /, **form):
        """A refusal also leads to a page, so `leads_to` is some of the right one's words."""
        with self.timing(name):
            said = self.researcher.submit(path, **form)
        assert leads_to in said, (name, said[:2000])


@contextmanager
def timed_site(lab):
    # One worker, so that saves and pages have to share it.
    with (
        Gunicorn(lab.settings, "--workers", "1", CUEWAVE_DAILY_BACKUPS="false") as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=600) as http,
    ):
        yield TimedSite(lab, server, http)
