"""Who is due, the roster of personal links, and the messages that they get."""
