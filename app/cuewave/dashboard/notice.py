"""Something that needs the researcher."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Notice:
    level: Literal["failed", "late"]
    text: str
    page: Literal["people", "recruitment", "payments", "setup", "overview"]
    show: str | None = None
    """The filter of the people page."""
