"""What we read from Prolific's replies. One that lacks any of it is not believed."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, TypeVar

from pydantic import (
    AfterValidator,
    AliasChoices,
    AliasPath,
    BaseModel,
    BeforeValidator,
    Field,
    FiniteFloat,
    RootModel,
)

from cuewave.platforms.submissions import plain_status

SCREEN_OUT_ACTION = "FIXED_SCREEN_OUT_PAYMENT"

Filter = Mapping[str, Any]
"""Prolific has hundreds, each with a shape of its own."""
T = TypeVar("T")
# An ID goes into the paths of later calls.
_Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,500}$")]
_Status = Annotated[str, AfterValidator(plain_status)]
_Time = Annotated[datetime, AfterValidator(lambda at: at if at.tzinfo else at.replace(tzinfo=UTC))]
_NullIsEmpty = BeforeValidator(lambda items: items or [])


class Page(BaseModel, Generic[T]):
    results: list[T]
    following: str | None = Field(None, validation_alias=AliasPath("_links", "next", "href"))


Accepted = RootModel[str]


class Created(BaseModel):
    id: _Id


class Balance(BaseModel):
    currency_code: str
    available_balance: FiniteFloat | None = None


class Cost(BaseModel):
    total_cost: FiniteFloat


class Project(Created):
    title: str


class Group(Created):
    name: str
    workspace_id: str | None = None
    is_deleted: bool = False


class Member(BaseModel):
    participant_id: str


class ListedStudy(Created):
    internal_name: str | None = None


class Action(BaseModel, extra="allow"):
    action: str
    return_reason: str | None = None
    fixed_screen_out_reward: int | None = None
    slots: int | None = None


class Code(BaseModel, extra="allow"):
    code: str | None
    code_type: str | None = None
    actions: list[Action] = []


class Study(Created):
    status: _Status
    reward: int
    total_available_places: int
    external_study_url: str
    is_external_study_url_secure: bool | None = None
    project: str | None = None
    completion_codes: Annotated[list[Code], _NullIsEmpty] = []
    filters: Annotated[list[Filter], _NullIsEmpty] = []
    device_compatibility: Annotated[list[str], _NullIsEmpty] = []
    content_warnings: Annotated[list[str], _NullIsEmpty] = []
    content_warning_details: str | None = None

    def screen_out(self, code: str | None) -> Action | None:
        actions = (a for each in self.completion_codes if each.code == code for a in each.actions)
        return next((each for each in actions if each.action == SCREEN_OUT_ACTION), None)


class Message(BaseModel):
    sender_id: str
    body: str
    # The description has the first name, and Prolific's own client reads the second.
    sent_at: _Time = Field(validation_alias=AliasChoices("sent_at", "datetime_created"))
    study_id: str | None = Field(None, validation_alias=AliasPath("data", "study_id"))


class ListedSubmission(BaseModel):
    id: str
    participant_id: str
    status: _Status
    study_code: str | None = None


class Bonuses(BaseModel):
    bonus_payments: list[FiniteFloat] | None
    """Required, as taking its absence for "none" could have a batch paid again."""


class Prepared(Created):
    amount: FiniteFloat
