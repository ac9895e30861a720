"""Changing a frozen design on the record: proposing, previewing, making, and judging again."""
