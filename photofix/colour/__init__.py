"""Colour maths: transfer curves, RGB spaces, ICC profiles and illuminants."""
