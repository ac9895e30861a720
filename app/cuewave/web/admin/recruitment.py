"""Links and codes, invitations, and personal links."""

import re
import textwrap
from typing import Annotated, Literal

from flask import flash, g
from flask.typing import ResponseReturnValue
from pydantic import BeforeValidator
from werkzeug import Response

from cuewave.conduct.invitations import planning, roster
from cuewave.conduct.invitations.messages import wording
from cuewave.conduct.studies.links import wave_links
from cuewave.core.words import count_of
from cuewave.dashboard.prolific import ProlificCard
from cuewave.dashboard.recruitment import MOST_SHOWN, Recruitment
from cuewave.errors import Refusal
from cuewave.exports.cells import cells, csv_bytes
from cuewave.operations.erasure import remove_invitee
from cuewave.operations.personal_links import export_links
from cuewave.store.states import InvitationKind
from cuewave.web.admin import posted
from cuewave.web.admin.erasure import report_deletion
from cuewave.web.admin.fields import RowId, Wave
from cuewave.web.admin.guard import blueprint
from cuewave.web.admin.pages import back, csv_download, public_root, study_page, viewing

RowIds = Annotated[set[int], BeforeValidator(lambda typed: re.findall("[0-9]{1,9}", typed))]


@blueprint.get("/studies/<name>/recruitment")
def recruitment(name: str, problem: str | None = None) -> str:
    with viewing(name, "real") as view:
        return study_page(
            "recruitment",
            view,
            wave_links=wave_links(view.study, view.file, public_root()),
            root=public_root(),
            wording=wording,
            most_shown=MOST_SHOWN,
            prolific=ProlificCard(view),
            problem=problem,
            **vars(Recruitment(view)),
        )


@blueprint.post("/studies/<name>/recruitment")
def add_people(name: str, *, people: str = "") -> ResponseReturnValue:
    try:
        listed = roster.read_roster(*posted.files().get("file", (people.encode(), "The list")))
    except Refusal as refusal:
        return recruitment(name, str(refusal)), 422
    changes = roster.store_people(g.lab, name, listed)
    if lines := sorted(set(changes.clashing_lines)):
        shown = ", ".join(map(str, lines[:20])) + " and more" * (len(lines) > 20)
        where = f"line{'s' * (len(lines) > 1)} {shown}"
        flash(f"Not stored, as the address belongs to another ID already: {where}.", "late")
    counts = {
        "Addresses added to known IDs": changes.addresses_added,
        "Addresses corrected": changes.addresses_corrected,
        "Known already, and unchanged": changes.unchanged,
        "Erased earlier, so not added": changes.erased,
    }
    said = [f"New personal links: {len(changes.new_keys):,}."]
    said += [f"{what}: {count:,}." for what, count in counts.items() if count]
    said.append(f"Addresses in the list: {sum(bool(each.email) for each in listed):,}.")
    if listed.unread:
        said.append(f"Not kept: {textwrap.shorten(', '.join(listed.unread), 300)}.")
    return back(" ".join(said))


@blueprint.get("/studies/<name>/personal-links.csv")
def personal_links(name: str) -> Response:
    content = csv_bytes([cells(row) for row in export_links(g.lab, name, public_root())])
    return csv_download(f"{name}-personal-links", content)


@blueprint.post("/studies/<name>/personal-links/remove")
def remove_link(name: str, *, identity: RowId) -> Response:
    cleared = remove_invitee(g.lab, name, identity)
    report_deletion("The link is removed, with its ID and address.", cleared)
    return back()


@blueprint.post("/studies/<name>/invitations/sent")
def mark_sent(name: str, *, wave: Wave, kind: InvitationKind, people: RowIds) -> Response:
    planning.mark_sent(g.lab, name, wave, kind, people)
    return back("Marked as sent.")


@blueprint.post("/studies/<name>/invitations/retry")
def retry_invitations(name: str) -> Response:
    planning.retry_failed(g.lab, name)
    return back("They will be tried again within a minute.")


@blueprint.post("/studies/<name>/invitations/unknown")
def settle_invitations(
    name: str, *, decision: Literal["again", "sent"], messages: RowIds
) -> Response:
    again = decision == "again"
    count = planning.settle_unknown(g.lab, name, messages, send_again=again)
    if not count:
        raise Refusal("That has been settled already, so nothing was changed.")
    outcome = "will go again within a minute" if again else "counted as sent"
    return back(f"{count_of(count, 'message', 'messages')} {outcome}.")
