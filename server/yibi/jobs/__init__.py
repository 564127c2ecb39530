"""Run the imports, previews, batch removals and lexicon updates that the admin page submits."""
