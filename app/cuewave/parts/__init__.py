"""The pieces that a wave is made of. Pure: no database, clock or network."""
