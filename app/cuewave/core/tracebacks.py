"""Tracebacks for the log, without the errors' own words, which may name a participant."""

import traceback


def frames_and_types(failure: BaseException) -> str:
    chain: list[BaseException] = []
    cause: BaseException | None = failure
    while cause and cause not in chain:
        chain.insert(0, cause)
        cause = cause.__cause__ or cause.__context__
    return "\nwhich led to:\n".join(
        "Traceback (most recent call last):\n"
        + "".join(traceback.format_tb(each.__traceback__))
        + type(each).__name__
        for each in chain
    )
