"""Messages that need the researcher."""

from collections.abc import Iterator

from cuewave.conduct.invitations.planning import BY_HAND, Mailing
from cuewave.core.words import count_of
from cuewave.dashboard.notice import Notice
from cuewave.dashboard.view import View


def about_invitations(view: View) -> Iterator[Notice]:
    mailing = Mailing(view.lab, view.tx, view.study)
    if count := len(mailing.in_trouble("failed", "pending")):
        text = f"{count_of(count, 'message', 'messages')} could not be sent."
        yield Notice("failed", text, "recruitment")
    if count := len(mailing.in_trouble("unknown")):
        text = f"{count_of(count, 'message', 'messages')} may have been sent, or may not."
        yield Notice("late", f"{text} Decide whether to send again.", "recruitment")
    by_hand = [(due, kind) for due, kind in mailing.outstanding() if mailing.route(due) == BY_HAND]
    for kind, what in (("invite", "an invitation"), ("remind", "a reminder")):
        if waiting := [due for due, owed in by_hand if owed == kind]:
            who = count_of(len({due.identity_id for due in waiting}), "person needs", "people need")
            days = sorted({view.file.wave(due.wave).day for due in waiting})
            text = f"{who} {what} from you for {', '.join(f'day {day}' for day in days)}."
            yield Notice("late", text, "recruitment")
