"""A study's life: its versions, files, links and codes."""
