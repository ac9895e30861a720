"""The studies on Prolific: drafts, groups, payments and comparing records."""
