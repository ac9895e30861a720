"""How many people a study needs: how often fits of simulated studies find the effect.

A task brings a `simulator.Simulator`, and `analysis.estimate_power` does the rest.
"""
