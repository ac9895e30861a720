"""What the browser and the server say to each other. Every call is a POST of JSON, without cookies,
to an address that the landing page gives. A refusal is a 4xx with `{ error: string }`."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, with_config
from typing_extensions import TypedDict

from cuewave.parts.base import Json
from cuewave.parts.help import Help
from cuewave.store.sessions import MESSAGE_CONFIG, DeviceReport

MAX_ITEMS = 250

Count = Annotated[int, Field(ge=0, le=1_000_000)]
# PostgreSQL can't store a NUL in text.
FreeText = Annotated[str, Field(max_length=2000), AfterValidator(lambda s: s.replace("\0", ""))]


class Message(BaseModel):
    model_config = MESSAGE_CONFIG


class Credentials(Message):
    """Identifies the session and this page load. Only the latest page load is live."""

    token: str = Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")
    tab: Count


class EnterRequest(Message):
    device: DeviceReport
    touch_points: Count = 0
    """How many fingers its screen can follow. It is not stored."""
    token: str | None = Field(None, max_length=64)
    """One kept from an earlier load of this same link."""
    browser: str | None = Field(None, min_length=16, max_length=64)
    """A random key that this browser keeps for the study."""


class QueuedResponse(Message):
    seq: Count
    tab: Count
    """The page load that produced it."""
    entry: Count | None = None
    """Set on the rows that an open-ended trial sends while it runs, counting from 0."""
    optional: bool | None = None
    """An entry that is refused when the session is nearly full, to leave room for the others."""
    age_ms: float
    """How long ago it was given, so that the server can date it without the browser's clock."""
    data: Json


class QueuedEvent(Message):
    tab: Count
    number: Count
    """Counts from 0 in each page load, so that an event sent twice is stored once."""
    kind: str = Field(pattern=r"^[a-z][a-z-]{0,39}$")
    seq: Count | None = None
    age_ms: float
    detail: FreeText = ""


class Save(Credentials, title="SaveRequest"):
    """A 200 acknowledges all of it."""

    responses: list[QueuedResponse] = Field(default_factory=list, max_length=MAX_ITEMS)
    events: list[QueuedEvent] = Field(default_factory=list, max_length=MAX_ITEMS)


class SaveReply(Message):
    live: bool
    """False when this page should stop, and ask `next` why."""


class WithdrawRequest(Credentials):
    delete_data: bool
    reason: FreeText = ""


@with_config(MESSAGE_CONFIG | {"title": "IssuedTrial"})
class SentTrial(TypedDict):
    seq: int
    """Its place in the session, and its key in the database."""
    kind: str
    part: str
    show: Json
    progress: float
    """How far through the session it is, from 0 to 1."""


class Step(Message):
    """The trials still unanswered. The browser asks for them only when its queue is empty."""

    trials: list[SentTrial]
    consented: bool
    help: list[Help] = Field([])
    """That of the alerts which the session has raised. It comes before the trials."""


class EndingPage(Message, title="Ending"):
    """A last page, or a reason why the link can't be used now."""

    name: str
    html: str
    can_withdraw: bool
    withdrawn: bool
    """They have withdrawn already, so withdrawing again can only delete their data."""


class EndingReply(Message):
    ending: EndingPage
