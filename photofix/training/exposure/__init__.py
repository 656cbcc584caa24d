"""Training and evaluation of the exposure network."""
