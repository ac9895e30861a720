"""Finds the amount today that a person values as much as a larger amount later."""
