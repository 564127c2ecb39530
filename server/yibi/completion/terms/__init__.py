"""The term index: search keys, example sentences, and related tests and treatments for each term."""
