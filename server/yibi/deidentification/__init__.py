"""Replaces identifiers and patient-specific values with slots before a note is stored."""
