"""Finds the options for each 〔label〕 slot in the current patient's record."""
