"""The groups that screening sorts people into."""

from pydantic import Field

from cuewave.parts.conditions import Condition
from cuewave.parts.settings import Correctable, Section, Wording


class Group(Section):
    """On day 0, each person is put into the first group that they fit, for good."""

    meaning: Wording = ""
    """A few words for the dashboard and the codebook. Participants never see them."""
    when: Condition | None = None
    """The condition for being in this group. Unless set, it takes everyone who fits no earlier
    group."""
    capacity: Correctable[int | None] = Field(None, ge=1, le=1_000_000)
    """How many of its people to keep. Excluded people and drop-outs give their place back. It may
    change after launch."""
