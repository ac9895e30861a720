"""Long work for a researcher, such as an export, in a process of its own at low priority.

In a thread it would share the interpreter with participants' saves, and slow them manyfold.
"""

import logging
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing import forkserver, get_context, parent_process, reduction
from multiprocessing.connection import Connection
from typing import IO, Any, TypeVar

from flask import Flask, current_app
from werkzeug.exceptions import ServiceUnavailable

from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions import measuring
from cuewave.core.settings import Settings
from cuewave.core.tracebacks import frames_and_types
from cuewave.errors import Refusal
from cuewave.store.database import Database
from cuewave.store.waiting import OUTAGES, long_work

T = TypeVar("T")
_AboutLab = tuple[Settings, str, str]

_log = logging.getLogger(__name__)

LIMIT_S = 25 * 60
_LOOK_EVERY_S = 5
_BACKGROUND = "background work"
_NICENESS = 10
_ENABLED = "CUEWAVE_WORK_APART"
_STOPPED = (
    f"This was stopped before it finished: it took over {LIMIT_S // 60} minutes, or the server ran "
    "out of memory. Try again, or use the cuewave command on the server, which has no such limit."
)


def enable(app: Flask) -> None:
    """Starts a process with cuewave loaded, from which each job is forked in milliseconds."""
    forkserver.set_forkserver_preload(["cuewave.web.preloaded"])
    forkserver.ensure_running()
    app.config[_ENABLED] = True
    measuring.use_child_processes(partial(_from_any_thread, app))


def _from_any_thread(app: Flask, work: Callable[..., T], lab: Lab, **given: Any) -> T:
    with app.app_context():
        return in_child_process(work, lab, **given)


def in_child_process(
    work: Callable[..., T], lab: Lab, output: IO[bytes] | None = None, **given: Any
) -> T:
    """Gives `work(lab, output=output, **given)`, or raises what it raises. `work` is a function
    at the top of a module. `output` is an empty file on disk, and is left at its end."""
    work = partial(work, **given)
    if not current_app.config.get(_ENABLED):
        with long_work():
            return work(lab, output=output) if output else work(lab)
    context = get_context("forkserver")
    ours, theirs = context.Pipe()
    about_lab = (lab.settings, lab.secret, lab.actor)
    job = context.Process(target=_run, args=(theirs, work, about_lab, bool(output)))
    overdue = threading.Timer(LIMIT_S, job.kill)
    overdue.daemon = True
    with ours:
        with theirs:
            job.start()
        overdue.start()
        try:
            if output:
                reduction.send_handle(ours, output.fileno(), job.pid)
            result: T | Exception = ours.recv()
        except (EOFError, OSError):
            raise ServiceUnavailable(_STOPPED) from None
        finally:
            overdue.cancel()
    if isinstance(result, Exception):
        raise result
    if output:
        output.seek(0, os.SEEK_END)
    return result


def _run(pipe: Connection, work: Callable[..., Any], about_lab: _AboutLab, writes: bool) -> None:
    os.nice(_NICENESS)
    # In case the server, which would stop it, has died.
    signal.alarm(LIMIT_S + 60)
    try:
        lab = _open(*about_lab)
        if writes:
            with os.fdopen(reduction.recv_handle(pipe), "wb") as output:
                result = work(lab, output=output)
        else:
            result = work(lab)
    except Exception as error:
        result = error
    pipe.send(result)


def _open(settings: Settings, secret: str, actor: str) -> Lab:
    return Lab(settings, Database(settings.database()), secret, actor=actor)


def in_background(
    work: Callable[[Lab], None],
    lab: Lab,
    *,
    is_alive: Callable[[], bool],
    when_over: Callable[[], None],
) -> None:
    """For work that outlasts its request, and keeps its outcome in the database. It has no time
    limit, but ends with this process, or when `is_alive` finds that it has stalled. `when_over` is
    called however it ends, or if it can't begin."""
    if not current_app.config.get(_ENABLED):
        try:
            with long_work(), suppress(Refusal):
                work(lab)
        finally:
            when_over()
        return
    about_lab = (lab.settings, lab.secret, lab.actor)
    context = get_context("forkserver")
    job = context.Process(target=_run_unawaited, args=(work, about_lab), name=_BACKGROUND)
    job.daemon = True

    def watch() -> None:
        while job.exitcode is None:
            job.join(_LOOK_EVERY_S)
            with suppress(*OUTAGES):
                if not is_alive() and job.exitcode is None:
                    job.kill()
        with suppress(*OUTAGES):
            when_over()

    try:
        job.start()
    except Exception:
        when_over()
        raise
    threading.Thread(target=watch, name=_BACKGROUND, daemon=True).start()


def _run_unawaited(work: Callable[[Lab], None], about_lab: _AboutLab) -> None:
    os.nice(_NICENESS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    try:
        work(_open(*about_lab))
    except (Refusal, KeyboardInterrupt):
        pass
    except Exception as error:
        _log.error("Work in the background failed.\n%s", frames_and_types(error))


def _end_with_the_server() -> None:
    """A restore or an upgrade counts on nothing being left of a server that has stopped."""
    if server := parent_process():
        server.join()
        signal.alarm(_LOOK_EVERY_S)
        os.kill(os.getpid(), signal.SIGTERM)
