"""Every exported table and column, declared once: for headers, the codebook and the docs."""

from dataclasses import replace

from cuewave.conduct.amendments.history import latest_correction
from cuewave.conduct.payments.ledger import KINDS
from cuewave.parts.columns import Column, Table
from cuewave.parts.registry import part_types
from cuewave.store.database import Transaction
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile
from cuewave.study.screening import who_fits

SUBJECT = Column("subject", "The participant's random code", holds="label")
WHOSE = (SUBJECT, Column("session", "The wave's position, from 1"))
STANDING = (
    Column("day", "The wave's nominal day"),
    Column("sitting", "1, or more if the wave was begun again, as after a void"),
    Column("excluded", "1 if the person, this session or this part is left out of analyses"),
    Column("complete", "1 if the session was finished"),
)
CELL = Column("cell", "The counterbalancing levels, separated by slashes", holds="label")
GROUP = Column("group", "The group that screening put them into", holds="label")

PARTICIPANTS = Table(
    "participants",
    "One row for each person. A rehearsal's adds each simulated person's `true_` parameters.",
    (
        SUBJECT,
        Column("excluded", "1 if a rule, their platform or you excluded the person"),
        Column("reasons", "The failed rules that exclude, separated by semicolons", holds="label"),
        Column("override", "include or exclude, if you overruled the rules", holds="label"),
        Column("override_reason", "Why you did", holds="text"),
        Column("finished_day_0", "1 if they finished day 0; no rule has judged those who did not"),
        Column("sessions_finished", "How many waves they finished"),
        Column("withdrawn", "1 if they withdrew, and let you keep their data"),
        CELL,
        Column("source", "Their platform, or import, pilot or simulated", holds="label"),
        Column("enrolled_at", "When they first pressed Begin", "UTC", "time"),
        Column("included", "1 if their day 0 is finished and stands, and nothing excludes them"),
        GROUP,
        Column(
            "screened_out",
            "Why screening ended their day 0, which is not to be excluded: no-group, group-full, "
            "or unknown if a value that would decide it was missing",
            holds="label",
        ),
        Column("full_group", "The group that they fitted, if it was full", holds="label"),
        Column(
            "days_not_offered",
            "The waves whose condition has not held for them, which they have therefore not missed",
            holds="label",
        ),
    ),
)

SESSIONS = Table(
    "sessions",
    "One row for each session, with a `PART_MEASURE` column for each measure of each part.",
    (
        *WHOSE,
        *STANDING,
        Column(
            "status",
            "active, finished, expired, declined, ineligible, withdrawn, voided or partial",
            holds="label",
        ),
        Column("failed", "The rules that it failed, separated by semicolons", holds="label"),
        Column("dropped_parts", "Parts whose measures are left out of analyses", holds="label"),
        CELL,
        Column("version", "The version of the study file that it ran"),
        Column("parts", "Its parts in the order played, separated by semicolons", holds="label"),
        Column("started_at", "When it began", "UTC", "time"),
        Column("consented_at", "When consent was given", "UTC", "time"),
        Column("finished_at", "When it was finished", "UTC", "time"),
        Column("minutes", "From start to finish, with any time away", "min"),
        Column("days_since_day_0", "From the finish of day 0 to this start", "days"),
        Column("resumes", "How often it was reopened; `events` has each gap"),
        Column(
            "device",
            "computer, tablet or phone. If they changed, each in order, separated by semicolons",
            holds="label",
        ),
        Column("browser", "The browser that it began in", holds="label"),
        Column("system", "Its operating system", holds="label"),
        Column("window_width", "Its window's width at the start", "px"),
        Column("window_height", "Its window's height at the start", "px"),
        Column("not_evaluated", "The rules that could not judge it", holds="label"),
        Column("override", "include or exclude, if you decided on this session", holds="label"),
        Column("unknown_to_platform", "1 if the platform has no submission from this ID"),
        Column("amendment", "The latest amendment when it began, as Methods numbers them, or 0"),
        Column("judged_by", "The same, or a later amendment that corrected its rules or measures"),
    ),
)

CUSTOM_SAVES = Table(
    "custom-saves",
    "One row for each thing that your own experiment sent to JATOS, DataPipe or another server.",
    (
        *WHOSE,
        Column("part", "The part that ran the experiment", holds="label"),
        Column("attempt", "As in `custom-trials`; empty for one that made no rows"),
        Column("counts", "1 for the attempt that ended the part or, if none has, the latest"),
        Column("save", "Its place among the part's saves, from 1"),
        Column("service", "NivTurk, JATOS, DataPipe, Pavlovia or own", holds="text"),
        Column("address", "Where it was sent or, for JATOS, what it was", holds="text"),
        Column("name", "The name of its file, or of its JATOS component", holds="text"),
        Column("sends", "Above 1 if it was sent again unchanged, or with rows added"),
        Column("bytes", "Its size"),
        Column("file", "Its path in the `custom-files` zip", holds="text"),
        Column("text", "What was sent, if that is text of up to 32,000 bytes", holds="text"),
        *STANDING,
    ),
)

VERDICTS = Table(
    "verdicts",
    "One row for each rule applied to each session.",
    (
        *WHOSE,
        Column("rule", "The rule's name", holds="label"),
        Column("outcome", "passed, failed or not evaluated", holds="label"),
        Column("effect", "exclude, drop-session, drop-part or flag", holds="label"),
        Column("measure", "The measures or answers that it tests", holds="label"),
        Column("value", "That measure in this session"),
        Column("comparison", "It fails when above, below, at_least or at_most", holds="label"),
        Column("threshold", "The threshold"),
        *STANDING,
        Column("condition", "When it fails, for a rule without one threshold", holds="label"),
    ),
)

FIRST_VERDICTS = replace(
    VERDICTS,
    name="first-verdicts",
    meaning="The verdicts as each session first got them, before any amendment corrected a rule.",
)

EVENTS = Table(
    "events",
    "Resumes, changes of focus, errors, withdrawals, and responses that were flagged or set aside.",
    (
        *WHOSE,
        Column("event", "What happened", holds="label"),
        Column("at", "When", "UTC", "time"),
        Column("seconds_in", "Time since the session began", "s"),
        Column("page_load", "Which load of the page it came from, from 1"),
        Column("screen", "Which of the session's trials and screens was current, from 1"),
        Column("seconds_away", "For a resume, the time since the last answer", "s"),
        Column("detail", "The error, the reason given, or the response set aside", holds="text"),
        *STANDING,
    ),
)

ALERTS = Table(
    "alerts",
    "One row for each alert that a session raised. It is never in a public copy.",
    (
        *WHOSE,
        Column("alert", "The alert's name", holds="label"),
        Column("raised_at", "When the server got the answer", "UTC", "time"),
        Column("resolved_at", "When someone recorded what they did", "UTC", "time"),
        Column("resolved_by", "Who that was", holds="text"),
        Column("note", "What they did", holds="text"),
        *STANDING,
    ),
)

PAYMENTS = Table(
    "payments",
    "One row for each amount owed or paid. It alone holds platform IDs, and is for owners.",
    (
        *WHOSE,
        Column("platform", "Where the person came from", holds="label"),
        Column("platform_id", "Their ID there", holds="identifier"),
        Column("submission_id", "Their submission or assignment", holds="identifier"),
        Column("kind", ", ".join(KINDS), holds="label"),
        Column("route", "How it is paid: approval, bonus or screen-out", holds="label"),
        Column("amount", "In whole units of the currency"),
        Column("currency", "Its ISO code", holds="label"),
        Column("state", "owed, held, batched, paid or written-off", holds="label"),
        Column("due_at", "When it falls due", "UTC", "time"),
        Column("batch", "The batch that claimed it"),
        Column("paid_at", "When that batch was paid", "UTC", "time"),
        Column("note", "Why it was held, adjusted or written off", holds="text"),
    ),
)


def part_tables(file: StudyFile | None = None) -> dict[str, Table]:
    """As the parts declare them. A study knows those of its missing tasks too."""
    parts = (*(file.missing_parts.values() if file else ()), *part_types().values())
    return dict(sorted({table.name: table for part in parts for table in part.tables}.items()))


def all_tables(file: StudyFile | None = None) -> dict[str, Table]:
    """With the columns that the export adds."""
    of_parts = (
        replace(table, columns=(*WHOSE, *table.columns, *STANDING))
        for table in part_tables(file).values()
    )
    others = (CUSTOM_SAVES, VERDICTS, FIRST_VERDICTS, EVENTS, ALERTS, PAYMENTS)
    tables = (PARTICIPANTS, SESSIONS, *of_parts, *others)
    return {table.name: table for table in tables}


def tables_of(tx: Transaction, study: Study, file: StudyFile) -> list[Table]:
    """Those that this study can fill."""
    filled = {table.name for part in file.parts_in_use.values() for table in part.tables}
    unfilled = part_tables().keys() - filled
    if "custom-trials" in unfilled:
        unfilled.add(CUSTOM_SAVES.name)
    if not file.alerts:
        unfilled.add(ALERTS.name)
    if not latest_correction(tx, study.id):
        unfilled.add(FIRST_VERDICTS.name)
    return [table for table in all_tables(file).values() if table.name not in unfilled]


def participant_columns(file: StudyFile) -> list[Column]:
    """With what this study's groups are."""
    groups = "".join(f". {name}: {who}" for name, who in who_fits(file).items())
    described = replace(GROUP, meaning=GROUP.meaning + groups)
    return [described if column is GROUP else column for column in PARTICIPANTS.columns]


def measure_columns(file: StudyFile) -> dict[tuple[str, str], Column]:
    """By part and measure, the columns that this study adds to `sessions`."""
    return {
        (name, column.name): replace(
            column,
            name=f"{name}_{column.name}".replace("-", "_"),
            meaning=f"{column.meaning} ({name})",
        )
        for name, part in file.parts_in_use.items()
        for column in part.measure_columns()
    }
