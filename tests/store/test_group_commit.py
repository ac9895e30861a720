import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import insert, select

from cuewave.store.studies import Blob
from tests.support.servers import wait_until


def test_one_failing_write_takes_none_of_those_queued_with_it(lab):
    together, release = lab.db.write_together, threading.Event()

    def write(name):
        def work(connection):
            connection.execute(insert(Blob).values(sha256=name, content=b""))
            release.wait()
            if name == "bad":
                raise ValueError(name)
            return name

        return together(work)

    with ThreadPoolExecutor(4) as pool:
        first = pool.submit(write, "first")
        wait_until(lambda: together._turn.locked() and not together._queued)
        before, bad, after = (pool.submit(write, name) for name in ("before", "bad", "after"))
        wait_until(lambda: len(together._queued) == 3)
        release.set()
    assert [each.result() for each in (first, before, after)] == ["first", "before", "after"]
    with pytest.raises(ValueError, match="bad"):
        bad.result()
    with lab.db.read() as tx:
        assert set(tx.scalars(select(Blob.sha256))) == {"first", "before", "after"}
