"""The study file: its model, the presets and the check before launch."""
