"""Back up, restore, snapshot and diagnose a data directory."""
