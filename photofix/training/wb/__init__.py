"""Training and scoring the white-balance networks."""
