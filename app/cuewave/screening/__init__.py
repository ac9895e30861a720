"""The exclusion rules. Pure."""
