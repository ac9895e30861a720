"""Messages that need the researcher."""

from collections.abc import Iterator

from sqlalchemy import select

from cuewave.conduct.invitations import BY_HAND, Mailing
from cuewave.overview.notice import Notice
from cuewave.overview.view import View
from cuewave.store.outreach import Invitation
from cuewave.words import count_of


def about_invitations(view: View) -> Iterator[Notice]:
    mailing = Mailing(view.lab, view.tx, view.study)
    troubled = select(Invitation.identity_id, Invitation.wave).filter_by(study_id=view.study.id)
    troubled = troubled.where(Invitation.state.in_(("failed", "pending")), Invitation.error != "")
    # Once the person has come, or their window has closed, there is nothing left to do about it.
    due = {(each.identity_id, each.wave) for each in mailing.due}
    if count := len(due.intersection(map(tuple, view.tx.execute(troubled)))):
        text = f"{count_of(count, 'invitation', 'invitations')} could not be sent."
        yield Notice("failed", text, "recruitment")
    by_hand = [(due, kind) for due, kind in mailing.outstanding() if mailing.route(due) == BY_HAND]
    for kind, what in (("invite", "an invitation"), ("remind", "a reminder")):
        if waiting := [due for due, owed in by_hand if owed == kind]:
            who = count_of(len({due.identity_id for due in waiting}), "person needs", "people need")
            days = sorted({view.file.wave(due.wave).day for due in waiting})
            text = f"{who} {what} from you for {', '.join(f'day {day}' for day in days)}."
            yield Notice("late", text, "recruitment")
