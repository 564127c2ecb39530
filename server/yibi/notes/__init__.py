"""The store of de-identified notes, and the pipeline that ingests notes into it."""
