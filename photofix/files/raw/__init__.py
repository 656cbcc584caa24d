"""RAW files: the sensor's data as linear camera RGB, with what it takes to develop it."""
