"""Relation classification between the mentions of a sentence."""
