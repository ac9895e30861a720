"""A real SMTP server on loopback that keeps what it is sent."""

import asyncio
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from tests.support.servers import free_port

DROP = "takes it, then drops the connection"
HANG = "takes it, then says nothing"


class Mailbox:
    """Takes the options of aiosmtpd's `Controller`."""

    def __init__(self, **options):
        self.port, self.messages = free_port(), []
        self.replies = {}
        """By address, what to answer instead of accepting it."""
        self.sender_reply = None
        self.data_replies = []
        """For each of the next messages, what to answer instead, or `DROP` or `HANG`."""
        self._controller = Controller(
            self, "127.0.0.1", self.port, server_hostname="localhost", **options
        )

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *error):
        self._controller.stop()

    async def handle_MAIL(self, server, session, envelope, address, options):  # noqa: N802
        if self.sender_reply:
            return self.sender_reply
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address in self.replies:
            return self.replies[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        message = message_from_bytes(envelope.content, policy=policy.default)
        assert envelope.rcpt_tos == [message["To"]]
        reply = self.data_replies.pop(0) if self.data_replies else "250 OK"
        if reply in ("250 OK", DROP, HANG):
            self.messages.append(message)
        if reply == DROP:
            server.transport.close()
        if reply in (DROP, HANG):
            await asyncio.Event().wait()
        return reply

    def received(self):
        return [(each["To"], each["Subject"].partition(":")[0]) for each in self.messages]
