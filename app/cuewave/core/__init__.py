"""What every package may use: the clock, money, settings, files and the CSV reader."""
