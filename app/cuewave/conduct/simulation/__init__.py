"""Simulated people and the load test."""

from cuewave.conduct.simulation.people import simulate

__all__ = ["simulate"]
