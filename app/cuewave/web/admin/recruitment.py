"""Links and codes, invitations, personal links, and the connection to Prolific."""

import re
import textwrap
from collections import defaultdict

from flask import Response, flash, g, request
from flask.typing import ResponseReturnValue
from sqlalchemy import func, select

from cuewave.conduct import audit
from cuewave.conduct.invitations import planning, roster
from cuewave.conduct.invitations.messages import wording
from cuewave.conduct.prolific import account as prolific_account
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.conduct.studies.links import wave_links
from cuewave.core.words import count_of
from cuewave.errors import Refusal
from cuewave.exports.cells import cells, csv_bytes
from cuewave.operations.erasure import remove_invitee
from cuewave.platforms.direct import Direct
from cuewave.platforms.links import PLATFORMS, study_link
from cuewave.platforms.prolific import Prolific
from cuewave.store.invitations import Invitation
from cuewave.store.people import Identity, Participant
from cuewave.web.admin.erasure import report_deletion
from cuewave.web.admin.guard import back, blueprint
from cuewave.web.admin.pages import (
    public_root,
    study_page,
    typed_number,
    typed_wave,
    uploaded,
    viewing,
)
from cuewave.web.admin.prolific import prolific_card

_MOST_SHOWN = 50


@blueprint.get("/studies/<name>/recruitment")
def recruitment(name: str, problem: str | None = None) -> str:
    with viewing(name, "real") as view:
        tx, study = view.tx, view.study
        mailing = planning.Mailing(g.lab, tx, study)
        published = prolific_account.published_waves(tx, study.id)
        to_send, open_now = defaultdict(list), defaultdict(list)
        for due, kind in mailing.outstanding():
            if mailing.route(due) == planning.BY_HAND:
                to_send[due.wave, due.platform, kind].append(due)
        for due in mailing.due:
            by_hand = due.platform != Prolific.name or due.wave not in published
            if by_hand and due.window and due.platform != Direct.name:
                open_now[due.wave, due.platform].append(due)
        ours = Invitation.study_id == study.id
        sent = select(Invitation.wave, Invitation.kind, func.count()).where(ours)
        sent = sent.filter_by(state="sent").group_by(Invitation.wave, Invitation.kind)
        listed = (Identity.study_id == study.id, Identity.platform == Direct.name)
        unused = select(Identity).where(*listed).filter_by(participant_id=None)
        return study_page(
            "recruitment",
            view,
            wave_links=wave_links(study, view.file, public_root()),
            root=public_root(),
            platforms=PLATFORMS,
            wording=wording,
            to_send=dict(sorted(to_send.items())),
            open_now=dict(sorted(open_now.items())),
            sent={(wave, kind): count for wave, kind, count in tx.execute(sent)},
            unsent=mailing.in_trouble("failed", "pending"),
            in_doubt=mailing.in_trouble("unknown"),
            most_shown=_MOST_SHOWN,
            listed=tx.scalar(select(func.count()).select_from(Identity).where(*listed)),
            unused=tx.scalars(unused.order_by(Identity.id.desc()).limit(_MOST_SHOWN)).all(),
            problem=problem,
            **prolific_card(view),
        )


@blueprint.post("/studies/<name>/recruitment")
def add_people(name: str) -> ResponseReturnValue:
    try:
        people = roster.read_roster(*uploaded() or (request.form["people"].encode(), "The list"))
    except Refusal as refusal:
        return recruitment(name, str(refusal)), 422
    changes = roster.store_people(g.lab, name, people)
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
    said.append(f"Addresses in the list: {sum(bool(each.email) for each in people):,}.")
    if people.unread:
        said.append(f"Not kept: {textwrap.shorten(', '.join(people.unread), 300)}.")
    return back(" ".join(said))


@blueprint.get("/studies/<name>/personal-links.csv")
def personal_links(name: str) -> Response:
    with g.lab.db.write() as tx:
        study = find_study(tx, name)
        query = select(Identity, Participant.subject).outerjoin(Participant).order_by(Identity.id)
        found = tx.execute(query.where(Identity.study_id == study.id, Identity.link_key != ""))
        rows = [
            cells((each.platform_id, each.email, subject, bool(each.opted_out_at)))
            + cells([study_link(public_root(), name, None, f"key={each.link_key}")])
            for each, subject in found
        ]
        audit.record(
            g.lab, tx, "exported personal links", study, count_of(len(rows), "row", "rows")
        )
    content = csv_bytes([("id", "email", "subject", "opted_out", "link"), *rows])
    headers = {"Content-Disposition": f"attachment; filename={name}-personal-links.csv"}
    return Response(content, mimetype="text/csv", headers=headers)


@blueprint.post("/studies/<name>/personal-links/remove")
def remove_link(name: str) -> ResponseReturnValue:
    cleared = remove_invitee(g.lab, name, int(typed_number("identity", 1)))
    report_deletion("The link is removed, with its ID and address.", cleared)
    return back()


@blueprint.post("/studies/<name>/invitations/sent")
def mark_sent(name: str) -> ResponseReturnValue:
    planning.mark_sent(g.lab, name, typed_wave(name), request.form["kind"], _numbers("people"))
    return back("Marked as sent.")


@blueprint.post("/studies/<name>/invitations/retry")
def retry_invitations(name: str) -> ResponseReturnValue:
    planning.retry_failed(g.lab, name)
    return back("They will be tried again within a minute.")


@blueprint.post("/studies/<name>/invitations/unknown")
def settle_invitations(name: str) -> ResponseReturnValue:
    again = request.form["decision"] == "again"
    count = planning.settle_unknown(g.lab, name, _numbers("messages"), send_again=again)
    if not count:
        raise Refusal("That has been settled already, so nothing was changed.")
    outcome = "will go again within a minute" if again else "counted as sent"
    return back(f"{count_of(count, 'message', 'messages')} {outcome}.")


def _numbers(field: str) -> set[int]:
    return {int(each) for each in re.findall("[0-9]{1,9}", request.form[field])}
