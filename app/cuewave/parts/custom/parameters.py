"""The query in the address of an experiment's page, where scripts look for who they run for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated
from urllib.parse import quote, urlencode

from pydantic import Field

from cuewave.parts.base import Context, Outline
from cuewave.parts.custom.addresses import without_comments
from cuewave.parts.custom.folder import subfolder
from cuewave.parts.custom.reach import used_by
from cuewave.parts.settings import shaped

_OWN_ID_NAMES = (
    *("participantId", "participantID", "participant_id", "participant"),
    *("subjectId", "subjectID", "subject_id", "subject"),
    *("sona_id", "survey_code", "pid", "PID", "id", "ID"),
)
ID_NAMES = ("PROLIFIC_PID", "prolific_pid", "workerId", *_OWN_ID_NAMES)
"""Each of these is the subject code, unless the study sets it."""

ParameterName = Annotated[str, shaped(r"[\w.-]{1,60}", "up to 60 letters, digits, dots, - and _")]
Parameters = dict[ParameterName, Annotated[str, Field(max_length=100)] | int]

_BLANK = re.compile(r"\{([^{}]*)\}")
_READS_A_NAME = re.compile(r"""\.(?:get|getURLVariable)\(\s*["'`](\w+)["'`]\s*\)""")


def _values(context: Context) -> dict[str, object]:
    return {
        "subject": context.subject,
        "wave": context.wave,
        "day": context.day,
        "part": context.name,
        "group": context.facts.group or "",
        **{f"cell.{factor}": level for factor, level in context.cell.items()},
    }


def query(parameters: Parameters, context: Context) -> str:
    values = _values(context)
    filled = {
        name: _BLANK.sub(lambda blank: str(values.get(blank[1], "")), str(text))
        for name, text in (dict.fromkeys(ID_NAMES, "{subject}") | parameters).items()
        if text != ""
    }
    # jsPsych reads the query itself, and not every script's own reader takes "+" for a space.
    return f"?{urlencode(filled, quote_via=quote)}" if filled else ""


def unknown_blanks(parameters: Parameters, factors: Mapping[str, Sequence[str]]) -> Iterator[str]:
    known = _values(Context("", "", cell=dict.fromkeys(factors, "")))
    listed = ", ".join(f"{{{name}}}" for name in known)
    for name, text in parameters.items():
        for blank in _BLANK.findall(str(text)):
            if blank not in known:
                yield f"The parameter {name} asks for {{{blank}}}. It can have {listed}."


def ids_read(outline: Outline, folder: str, page: str, parameters: Parameters) -> Iterator[str]:
    """Unlike a platform's ID, a lab's own may have to be a number, or of some other form."""
    for file in used_by(subfolder(outline.files, outline.read, folder), [page]):
        if not (
            file.is_sure and re.search("URLSearchParams|searchParams|getURLVariable", file.text)
        ):
            continue
        for name in dict.fromkeys(_READS_A_NAME.findall(without_comments(file.text))):
            if name in _OWN_ID_NAMES and name not in parameters:
                yield (
                    f"{folder}/{file.path} reads `{name}` from its address, and gets the subject "
                    "code, of letters and digits. If it expects something else, give a value in "
                    f'the part\'s `parameters`, or none: parameters = {{ {name} = "" }}.'
                )
