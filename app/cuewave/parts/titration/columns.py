"""What the titration exports."""

from cuewave.parts.columns import Column, Table
from cuewave.parts.titration.kirby import MAGNITUDES

TITRATION = Table(
    "titration",
    "One row for each choice between an amount today and an amount later.",
    (
        Column("instrument", "The part that asked", holds="label"),
        Column("phase", "questionnaire or titrator", holds="label"),
        Column("trial", "The questionnaire's item number, or the titrator's trial, from 1"),
        Column("immediate", "The amount offered today"),
        Column("delayed", "The amount offered later"),
        Column("delay_days", "The wait for the later amount", "days"),
        Column("currency", "The currency of both amounts", holds="label"),
        Column("confirmation", "1 if it repeats an offer of nothing or of the whole amount"),
        Column("choice", "0 for today, 1 for later"),
        Column("rt", "Response time", "s"),
    ),
)

QUESTIONNAIRE_MEASURES = (
    Column("k", "Kirby's discount rate over all 27 choices", "per day"),
    *(Column(f"k_{size}", f"The rate for the {size} amounts", "per day") for size in MAGNITUDES),
    Column("k_geomean", "The geometric mean of the three rates by amount", "per day"),
    Column("consistency", "Share of the 27 choices that fit k", "share"),
    *(Column(f"consistency_{size}", f"The same for the {size} amounts") for size in MAGNITUDES),
    Column("delayed_share", "Share of the 27 choices that were for later", "share"),
)

TITRATOR_MEASURES = (
    Column("start", "The titrator's first offer"),
    Column("trials", "How many offers it made, confirmations included"),
    Column("status", "stable, ceiling, zero or unstable", holds="label"),
    Column("indifference", "The amount today that matches the later one; empty if unstable"),
    Column("amount", "What later parts offer today: the same, or a stand-in after a failure"),
    Column("unstable", "1 if the offers never settled"),
    Column("zero", "1 if the person twice preferred nothing today to the later amount"),
)
