"""What is owed, whether it may be paid, and the batches that pay it."""
