"""Generated soundscapes, in which the time of every note is known.

Frequencies are in cycles a sample, and lengths in frames, so one scene stands for any speed.
"""
