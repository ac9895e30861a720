"""What researchers and the scheduler do: accounts, corrections, erasure and restoring."""
