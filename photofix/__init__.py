"""Repair the white balance, exposure and colour of photos."""
