"""Tells the heading of a list of people from the people in it."""

import re
from collections.abc import Sequence

_WORDS = re.compile(
    r"(subj(ect)?|sub|participant|person|people|worker|student|respondent|user|record|prolific"
    r"|mturk|sona|p?id|identifier|code|number|(first|last|full|sur)?name|e?mail|address(es)?"
    r"|exclu(ded?|sion)|reject(ed)?|drop(ped)?|removed?|invited?|reason|list|of|to|the|s)+"
)


def has_heading_words(cell: str) -> bool:
    """As `Name`, `WorkerId` and `Subjects to exclude:` have, and nothing else."""
    letters = re.sub(r"[\W_]+", "", cell.casefold())
    return 1 < len(letters) <= 40 and "@" not in cell and bool(_WORDS.fullmatch(letters))


def is_id_or_address(cell: str) -> bool:
    """By its shape: one word with a digit, or anything with an @."""
    return "@" in cell or (len(cell.split()) == 1 and any(map(str.isdigit, cell)))


def stands_out(first: str, others: Sequence[str]) -> bool:
    """Whether `first` is words above what are all IDs, as a heading in any language would be."""
    return bool(others) and not is_id_or_address(first) and all(map(is_id_or_address, others))
