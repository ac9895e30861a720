"""What a trial shows and returns. A task may also import these names from `cuewave.parts.base`."""

from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field

from cuewave.parts.settings import Section, T

Json = dict[str, Any]

Prose = Annotated[str, Field(json_schema_extra={"html": "block"})]
"""A study's text. The browser also gets it as HTML, under the field's name with `_html`."""
Inline = Annotated[T, Field(json_schema_extra={"html": "inline"})]
"""The same for a line, or a list of lines, in which only bold counts."""


class Response(BaseModel):
    """What the browser reports for one trial."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False, use_attribute_docstrings=True)

    duration_ms: float = Field(ge=0)


@dataclass(frozen=True)
class Trial:
    kind: str
    """The plugin that shows it."""
    show: Json
    """The plugin's parameters."""
    key: Json = field(default_factory=dict)
    """What scoring needs and the browser is not told."""
    table: str | None = None
    """The export that its rows belong to."""


class Show(Section):
    """Declares a kind of trial, with its plugin's parameters as fields. A field that is left at its
    default is neither stored nor sent."""

    kind: ClassVar[str]
    response: ClassVar[type[Response]] = Response
    by_kind: ClassVar[dict[str, type["Show"]]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "kind" in vars(cls):
            Show.by_kind.setdefault(cls.kind, cls)

    def trial(self, key: Json | None = None, table: str | None = None) -> Trial:
        return Trial(self.kind, self.model_dump(exclude_unset=True), key or {}, table)


def responses_to(*shows: type[Show]) -> dict[str, type[Response]]:
    """The `responses` of a part that issues these kinds of trial."""
    return {show.kind: show.response for show in shows}
