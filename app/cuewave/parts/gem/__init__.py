"""The gem game of Burghoorn et al. (2024): go or no-go, for a reward today or later."""
