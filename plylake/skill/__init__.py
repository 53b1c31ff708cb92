"""Observations, the models that read skill from them, and calibration."""
