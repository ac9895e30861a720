"""DataFrames in, results out."""
