"""Building, storing and activating the indexes that are derived from the note store."""
