"""The same function on many items, in a process for each core. None outlives its parent."""

import os
import pickle
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from contextlib import suppress
from functools import lru_cache
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from cuewave.errors import Refusal

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    """Those that this process may use, which on a cluster are fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def work_through(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    finished: Callable[[Item, Result], None],
    workers: int,
) -> None:
    """`finished` is called in this process, in any order. One worker is this process itself."""
    if (workers := min(workers, len(items))) <= 1:
        for item in items:
            finished(item, work(item))
        return
    # Forking is not safe beside the threads of JAX or of a progress bar.
    context = get_context("spawn")
    watched, lifeline = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, context, _end_with, (watched,))
    pickled = pickle.dumps(work)
    try:
        # Workers inherit this, and so leave Ctrl-C to the parent even while they start.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            futures = {pool.submit(_call, pickled, item): item for item in items}
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for future in as_completed(futures):
            finished(futures[future], future.result())
    except BrokenExecutor:
        raise Refusal(
            "A worker process ended early, perhaps for lack of memory. Run this again to go on, "
            "with fewer --workers."
        ) from None
    except BaseException:
        lifeline.close()
        raise
    finally:
        pool.shutdown()
        lifeline.close()
        watched.close()


def _end_with(watched: Connection) -> None:
    """The pipe ends when the parent closes it, or is killed."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            watched.recv()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _call(pickled: bytes, item: object) -> Any:
    return _loaded(pickled)(item)


_loaded = lru_cache(maxsize=1)(pickle.loads)
