"""What the tests of importing share."""

from tests.support.studies import exported


def csv(frame, **options):
    return frame.to_csv(index=False, **options).encode()


def failures(lab, name):
    verdicts = exported(lab, "verdicts", name)
    failed = verdicts.assign(failed=(verdicts["outcome"] == "failed").astype(int))
    return failed.pivot(index="subject", columns="rule", values="failed")


def answers_by_column(lab, name):
    surveys = exported(lab, "surveys", name)
    surveys["column"] = (surveys["instrument"] + "_" + surveys["item"]).replace("mood_mood", "mood")
    return surveys.pivot(index="subject", columns="column", values="value")
