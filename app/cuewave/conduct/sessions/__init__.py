"""From pressing Begin to the last page."""
