"""How well the titration recovers true indifference amounts, beside the questionnaire alone."""

from collections import Counter
from statistics import correlation, fmean, median

from tests.parts.titration.recovery import titrate

PEOPLE = 2000


def main():
    everyone = list(titrate(PEOPLE))
    print(f"{PEOPLE} people:", dict(Counter(found["status"] for _, found in everyone)))
    print("median offers:", median(found["trials"] for _, found in everyone))
    kept = [(true, found) for true, found in everyone if found["status"] in ("stable", "ceiling")]
    truths = [true for true, _ in kept]
    for name, estimates in (
        ("titration", [found["amount"] for _, found in kept]),
        ("questionnaire alone", [28 / (1 + 120 * found["k"]) for _, found in kept]),
    ):
        errors = [estimate - true for true, estimate in zip(truths, estimates, strict=True)]
        print(
            f"{name}: r = {correlation(truths, estimates):.3f}, "
            f"mean absolute error €{fmean(map(abs, errors)):.2f}, bias €{fmean(errors):+.2f}, "
            f"within €2 {fmean(abs(error) <= 2 for error in errors):.1%}"
        )


if __name__ == "__main__":
    main()
