"""A call to an outside service that did not succeed."""

from typing import Literal

from cuewave.errors import Refusal

Fate = Literal["refused", "try-later", "unknown"]


class ServiceFailure(Refusal):
    """`refused` and `try-later` mean that nothing was done. With `unknown`, it may have been."""

    def __init__(
        self, fate: Fate, summary: str, detail: str = "", status: int | None = None
    ) -> None:
        super().__init__(f"{summary}: {detail[:300]}" if detail else f"{summary}.")
        self.fate, self.status = fate, status
        self.summary = summary
        """Without the service's own words, which can name a participant."""
