"""Readers and writers for the formats of annotation tools and public corpora."""
