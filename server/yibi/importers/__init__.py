"""Conversion of export files to `RawNote`s.

A reader in `formats` converts a file to `RawRecord`s, and `normalization` converts those to notes.
"""

from yibi.importers.context import ImportContext, ImportOptions
from yibi.importers.files import InputFile
from yibi.importers.pipeline import read_notes

__all__ = ["ImportContext", "ImportOptions", "InputFile", "read_notes"]
