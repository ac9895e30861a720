"""Groups and scores that shift the means of a model: read, coded, and reported as effects."""
