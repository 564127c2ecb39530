"""Completion at the caret: candidate sources, scoring and selection."""
