"""A load generator light enough to share two cores with the server. It speaks to loopback only."""

import asyncio
import re
import time
from statistics import quantiles

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


def request(method, path, body=b"", headers=""):
    head = f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    return f"{head}{headers}Content-Length: {len(body)}\r\n\r\n".encode() + body


class Connection:
    def __init__(self, port):
        self.port, self.streams = port, None

    async def send(self, message):
        """Gives the status, the body and the milliseconds taken."""
        began = time.perf_counter()
        if self.streams is None or self.streams[0].at_eof():
            self.streams = await asyncio.open_connection("127.0.0.1", self.port)
        reader, writer = self.streams
        writer.write(message)
        head = await reader.readuntil(b"\r\n\r\n")
        left, body = int(_LENGTH.search(head)[1]), b""
        while left:
            # Only the end of a large download is kept.
            body = await reader.readexactly(min(left, 2**20))
            left -= len(body)
        if b"connection: close" in head.lower():
            self.close()
        return int(head[9:12]), body, 1000 * (time.perf_counter() - began)

    def close(self):
        if self.streams:
            self.streams[1].close()
        self.streams = None


async def warm_up(port):
    """A server listens before its workers have loaded, and that wait is not being measured."""
    for _ in range(20):
        connection = Connection(port)
        await connection.send(request("GET", "/favicon.ico"))
        connection.close()
        await asyncio.sleep(0.1)


async def flat_out(port, sessions, at_once):
    """Sends each session's requests in order. Gives requests a second, and their times."""
    waiting, times = iter(sessions), []

    async def browser():
        connection = Connection(port)
        for session in waiting:
            for message in session:
                status, body, ms = await connection.send(message)
                assert status == 200, body
                times.append(ms)
        connection.close()

    began = time.perf_counter()
    await asyncio.wait_for(asyncio.gather(*(browser() for _ in range(at_once))), 300)
    return len(times) / (time.perf_counter() - began), times


def p50(times):
    return quantiles(times, n=100)[49]


def p99(times):
    return quantiles(times, n=100)[98]
