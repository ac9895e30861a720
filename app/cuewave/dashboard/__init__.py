"""Read-only summaries of a study and its people, for the dashboard."""
