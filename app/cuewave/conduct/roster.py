"""People who get a personal link from the lab, and their way of asking for no more mail."""

import re
import secrets
from dataclasses import dataclass

from sqlalchemy import select

from cuewave.conduct import audit
from cuewave.conduct.identities import tombstone_digest
from cuewave.conduct.lab import Lab
from cuewave.conduct.studies import find_study
from cuewave.errors import Refusal
from cuewave.identifiers import matching_form
from cuewave.platforms.direct import Direct
from cuewave.store.people import Identity, Tombstone

MAX_PEOPLE_A_LIST = 20_000
_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]{1,64}@(?:[A-Za-z0-9-]+\.)+[A-Za-z][\w-]+", re.ASCII)
_AS_TYPED = re.compile(r"(?:[^<>\n]*<)?(?:mailto:)?([^<>\s]+)>?")


@dataclass(frozen=True)
class Invitee:
    label: str
    """The lab's own name for them, which is their address if it gave no other."""
    email: str | None = None


def read_roster(content: bytes, name: str) -> list[Invitee]:
    """A table with `email`, `id` or both, or bare addresses or IDs."""
    from cuewave.csvfile import read_list  # It brings pandas, which serving does without.

    aliases = {
        "email": ["e-mail", "mail", "email address", "e-mail address"],
        "id": ["participant", "participant id", "subject", "code", "record id"],
    }
    try:
        sheet = read_list(content, "email", ["id"], aliases=aliases, name=name)
    except Refusal as without_addresses:
        try:
            sheet = read_list(content, "id", [], aliases=aliases, name=name)
        except Refusal:
            raise without_addresses from None
        if b"@" in content:
            line = content.partition(b"@")[0].count(b"\n") + 1
            sheet.refuse(line, "this looks like an address, so head that column email")
    if not 0 < len(sheet.frame) <= MAX_PEOPLE_A_LIST:
        raise Refusal(f"{name} must list from 1 to {MAX_PEOPLE_A_LIST:,} people.")

    cells = sheet.frame.reindex(columns=["email", "id"]).astype(object).fillna("")
    bare_ids = "id" not in sheet and not any("@" in cell for cell in cells["email"])
    people, seen = [], dict[str, tuple[int, tuple[str, str]]]()
    for line, typed, label in cells.itertuples():
        if bare_ids:
            typed, label = "", typed
        address = _address_in(typed)
        if typed and not address:
            sheet.refuse(line, f"{typed[:60]!r} is not an e-mail address")
        if len(label) > 200 or not label.isprintable():
            sheet.refuse(line, "an ID is at most 200 characters, on one line")
        if label and not any(map(str.isalnum, label)):
            sheet.refuse(line, f"{label!r} has no letter or digit, so it is not an ID")
        forms = (matching_form(label or address), matching_form(address))
        for form in filter(None, forms):
            first, theirs = seen.setdefault(form, (line, forms))
            if theirs != forms:
                sheet.refuse(line, f"line {first} gives this ID or address to someone else")
        if label or address:
            people.append(Invitee(label or address, address or None))
    return people


def _address_in(typed: str) -> str:
    """A name may come with it. With a second address in the cell, one person would be missed."""
    found = _AS_TYPED.fullmatch(typed) if len(typed) <= 500 else None
    if not (found and _ADDRESS.fullmatch(found[1])):
        return ""
    return found[1] if typed.count("@") == typed.count(found[1]) else ""


def add_invitees(lab: Lab, name: str, people: list[Invitee]) -> list[str]:
    """Gives the link keys of those who were new. A known ID or address is passed over."""
    with lab.db.write() as tx:
        study = find_study(tx, name, lock=True)
        if study.unlinked_at:
            raise Refusal("This study has been unlinked, so it takes no more people.")
        listed = select(Identity.match, Identity.email)
        rows = tx.execute(listed.filter_by(study_id=study.id, platform=Direct.name))
        known = {matching_form(text) for row in rows for text in row if text}
        erased = set(tx.scalars(select(Tombstone.digest).filter_by(study_id=study.id)))
        keys = []
        for person in people:
            forms = {matching_form(text) for text in (person.label, person.email) if text}
            if forms & known or {tombstone_digest(lab, Direct.name, f) for f in forms} & erased:
                continue
            known |= forms
            keys.append(secrets.token_hex(16))
            identity = Identity(study_id=study.id, platform=Direct.name, created_at=lab.clock())
            identity.platform_id, identity.match = person.label, matching_form(person.label)
            identity.email, identity.link_key = person.email, keys[-1]
            tx.add(identity)
        audit.record(lab, tx, "added people with personal links", study, f"{len(keys)} people")
    return keys


def opt_out(lab: Lab, name: str, key: str) -> bool:
    """Stops messages only: their link still works, and their data stay. False for a wrong key."""
    with lab.db.write() as tx:
        study = find_study(tx, name)
        person = tx.scalar(select(Identity).filter_by(study_id=study.id, link_key=key.lower()))
        if person:
            person.opted_out_at = person.opted_out_at or lab.clock()
        return person is not None
