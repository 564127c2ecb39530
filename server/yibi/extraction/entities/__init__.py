"""Named entity recognition with a character-level tagger."""
