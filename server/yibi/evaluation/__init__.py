"""Measure suggestion quality by simulating the typing of held-out notes."""
