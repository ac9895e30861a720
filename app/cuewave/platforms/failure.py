"""A call to an outside service that did not succeed."""

from collections.abc import Iterator
from contextlib import contextmanager
from textwrap import shorten
from typing import Literal

from cuewave.errors import Refusal

Fate = Literal["refused", "try-later", "unknown"]


class ServiceFailure(Refusal):
    """`refused` and `try-later` mean that nothing was done. With `unknown`, it may have been."""

    def __init__(
        self, fate: Fate, summary: str, detail: str = "", status: int | None = None
    ) -> None:
        # Cut between words, as the gate would not know half an ID.
        detail = shorten(detail[:5000], 300, placeholder="…", break_on_hyphens=False)
        said = f"{summary}: {detail}" if detail else summary
        super().__init__(said if said.endswith((".", "!", "?", "…")) else f"{said}.")
        self.fate, self.status = fate, status
        self.summary = summary
        """Without the service's own words, which can name a participant."""


class SenderRefused(ServiceFailure):
    """No message can go until a setting is put right, whoever it is for."""

    def __init__(self, summary: str, detail: str = "") -> None:
        super().__init__("refused", summary, detail)


@contextmanager
def advising(advice: str) -> Iterator[None]:
    """Tells the researcher what a failure within means for them."""
    try:
        yield
    except ServiceFailure as failure:
        raise Refusal(f"{failure} {advice}") from failure
