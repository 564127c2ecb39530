"""Text that is rendered from the current patient's record alone."""
