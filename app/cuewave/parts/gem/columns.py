"""What the gem task exports."""

from cuewave.parts.columns import Column, Table
from cuewave.parts.timed import QUALITY_COLUMNS, TIMING_MEASURES

GEM_TRIALS = Table(
    "gem-trials",
    "One row for each answered trial of the gem task, without the practice.",
    (
        Column("block", "The block, from 1"),
        Column("trial", "The trial, from 1 and across blocks"),
        Column("stimulus", "The gem, by the name that it has in the ratings", holds="label"),
        Column("action", "The right response: go or no-go", holds="label"),
        Column("reward", "What the gem can pay: immediate or delayed", holds="label"),
        Column("choice", "1 for go, 0 for no-go"),
        Column("rt", "From the gem's first frame to the press", "s"),
        Column("accuracy", "1 if the response was right, whatever the feedback"),
        Column("sham", "1 if the feedback contradicted the accuracy"),
        Column("outcome", "1 if a reward was shown"),
        Column("edge", "The colour of the gem's edge: orange or blue", holds="label"),
        Column("amount", "The reward in play, in the titration's currency"),
        Column("delay_days", "The wait for that reward", "days"),
        Column("fixation_planned_ms", "How long the cross was meant to be shown", "ms"),
        Column("fixation_ms", "How long the cross was on screen", "ms"),
        Column("cue_ms", "How long the gem was on screen", "ms"),
        Column("feedback_ms", "How long the chests were on screen", "ms"),
        Column("late_presses", "Presses after the response, or after the gem had gone"),
        *QUALITY_COLUMNS,
    ),
)

MEASURES = (
    Column("immediate_amount", "The reward today that this run used"),
    Column("accuracy", "Share of valid trials with the right response", "share"),
    Column("go_share", "Share of valid trials with a press", "share"),
    Column("immediacy_bias", "Share of presses for the reward today, less that for the later one"),
    Column("practice_loops", "How many practice loops were played"),
    Column("practice_failed", "1 if the last practice loop allowed was failed too"),
    Column("query_accuracy", "Share of the queries answered with the gem's own reward", "share"),
    Column("attention_failures", "How many attention checks were failed"),
    *TIMING_MEASURES,
)

LOTTERY_MEASURES = (
    Column("lottery_trial", "The trial that was drawn"),
    Column("lottery_chance", "The chance of winning its reward; 0 if the response was wrong"),
    Column("lottery_ticket", "A random number from 0 to 1, which wins if it is below the chance"),
    Column("lottery_prize", "What was won, in the titration's currency"),
    Column("lottery_delay_days", "The wait for the drawn trial's reward", "days"),
)
