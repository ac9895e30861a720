"""Errors whose message is written for the person who caused them."""


class Refusal(Exception):
    """Something asked for can't be done. The message names the cause and, if any, the remedy."""


class NotFound(Refusal):
    """The thing named does not exist."""


class NoSuchStudy(NotFound):
    """A command adds where it looked, which a page must not."""


class TaskMissing(Refusal):
    """The study needs a task that is not installed. Participants are told only to come back."""
