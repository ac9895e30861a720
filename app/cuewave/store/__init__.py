"""Tables, engine and backup."""
