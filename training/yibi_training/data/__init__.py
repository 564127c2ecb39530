"""Labelled documents: data types, validation, splits and file formats."""
