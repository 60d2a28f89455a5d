"""Detections as a monitoring study needs them: when, for what effort, and with what error."""
