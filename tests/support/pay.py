"""Short ways to compare, withdraw and release in tests of pay."""

from cuewave.conduct.prolific import reconciliation
from cuewave.conduct.sessions.withdrawal import withdraw
from tests.support.consent import answer_consent


def by_api(field, day=0):
    return reconciliation.reconcile_by_api(field.lab, field.name, field.wave(day))


def by_file(field, day=0, text=None, **options):
    content = (text or field.prolific.export(day)).encode()
    wave = field.wave(day)
    return reconciliation.reconcile_file(field.lab, field.name, wave, content, "x.csv", **options)


def says(field, **statuses):
    """Compares day 0 with a file that gives these people these statuses."""
    lines = [f"sub-{who}-0,{who},{status}" for who, status in statuses.items()]
    return by_file(field, text="\n".join(["Submission id,Participant id,Status", *lines]))


def consents_and_withdraws(field, who):
    admission = field.enter(who)
    answer_consent(field, admission)()
    withdraw(field.lab, admission.token, delete_data=False)


def release(field, who, kind, **options):
    row = [row for row in field.ledger(who) if row.kind == kind][-1]
    with field.correct(who) as person:
        person.release(row.id, **options)


def named(mismatches):
    return [each.platform_id for each in mismatches]
