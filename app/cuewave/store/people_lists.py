"""The allow-lists and block-lists in a study file, which name people by their Prolific IDs."""

import re
import tomllib
from collections.abc import Iterable, Mapping

import tomlkit
from sqlalchemy import Connection, select, update

from cuewave.store.gate import erased_names
from cuewave.store.redaction import Name, Names, squeezed
from cuewave.store.studies import Study, StudyVersion
from cuewave.study.filter_lists import lists_of_people
from cuewave.study.toml_text import TOKEN


def without_forgotten(
    connection: Connection,
    study_id: int,
    text: str,
    leaving: Iterable[Name] = (),
    *,
    everyone: bool = False,
) -> str:
    """The study file less those who were erased or are `leaving`, and less everyone once the study
    is unlinked. Only its lists and comments change, so it runs as it did."""
    unlinked = everyone or connection.scalar(select(Study.unlinked_at).filter_by(id=study_id))
    names = Names([*leaving, *erased_names(connection, text, study_id)])
    forms = {name.form for name in names}
    if not (forms or unlinked):
        return text

    def stays(value: object) -> bool:
        return not unlinked and squeezed(str(value)) not in forms

    def comment(found: re.Match[str]) -> str:
        if not found[0].startswith("#"):
            return found[0]
        return names.out_of_prose(found[0], study_id, lookalikes=bool(unlinked))

    lists = lists_of_people(tomllib.loads(text).get("prolific")) if "list" in text else []
    if not all(stays(value) for each in lists for value in each["selected_values"]):
        document = tomlkit.parse(text)
        for each, written in zip(lists, lists_of_people(document["prolific"]), strict=True):
            if (shorter := list(filter(stays, each["selected_values"]))) != each["selected_values"]:
                # The filter stays, even empty: without it the study would be open to everyone.
                written["selected_values"] = shorter
        text = tomlkit.dumps(document)
    return TOKEN.sub(comment, text)


def rewritten(
    connection: Connection, study_id: int, leaving: Iterable[Name], *, everyone: bool
) -> dict[str, str]:
    """What each version's text will become. Long lists take seconds, so no lock should be held."""
    leaving, texts = list(leaving), select(StudyVersion.text).filter_by(study_id=study_id)
    return {
        text: without_forgotten(connection, study_id, text, leaving, everyone=everyone)
        for text in connection.scalars(texts).all()
    }


def rewrite_versions(
    connection: Connection,
    study_id: int,
    leaving: Iterable[Name] = (),
    ready: Mapping[str, str] | None = None,
) -> None:
    """`ready` is from `rewritten`, and lacks any version that has come or changed since."""
    versions = select(StudyVersion.number, StudyVersion.text).filter_by(study_id=study_id)
    for number, text in connection.execute(versions).all():
        new = (ready or {}).get(text) or without_forgotten(connection, study_id, text, leaving)
        if new != text:
            change = update(StudyVersion).filter_by(study_id=study_id, number=number)
            connection.execute(change.values(text=new))
