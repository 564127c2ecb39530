"""Model evaluation, cross-validation and their reports."""
