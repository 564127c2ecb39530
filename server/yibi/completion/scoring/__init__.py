"""Scorers, which estimate the probability that a candidate is what the user types next."""
