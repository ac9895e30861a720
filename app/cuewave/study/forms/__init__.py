"""The forms of Setup, which are generated from the models of the study file."""
