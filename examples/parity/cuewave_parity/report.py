"""What `cuewave report parity` writes."""

from cuewave.analysis.contract import Analysis, Request
from cuewave.analysis.page import Page
from cuewave.analysis.results import Results
from cuewave.analysis.trials import Trials


def report(trials: Trials, request: Request) -> Results:
    sessions = trials.scored.groupby(["subject", "session"], as_index=False)
    measures = sessions.agg(accuracy=("accuracy", "mean"), median_rt=("rt", "median"))
    digits = trials.scored.groupby("digit", as_index=False).agg(
        trials=("rt", "size"), accuracy=("accuracy", "mean"), median_rt=("rt", "median")
    )

    page = Page("The parity task", request.seed, trials)
    page.section("Each digit")
    reading = "The median time to answer, over everyone's trials, whether right or wrong."
    with page.figure("Response times", reading) as figure:
        axes = figure.subplots()
        axes.bar(digits["digit"], digits["median_rt"])
        axes.set(xlabel="Digit", ylabel="Seconds", xticks=digits["digit"])
    page.table("Accuracy and speed", digits, formats={"digit": "g", "accuracy": ".0%"})
    return Results({"measures": measures, "digits": digits}, page)


REPORT = Analysis(report)
