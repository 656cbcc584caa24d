"""CSEC: Li, Xu, Hancke and Lau, "Color Shift Estimation-and-Correction for Image Enhancement", CVPR 2024."""
