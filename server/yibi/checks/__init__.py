"""Checks for the documentation errors that templates and copying cause, applied to drafts and to candidates."""

from yibi.checks.base import Finding
from yibi.checks.checker import Checker

__all__ = ["Checker", "Finding"]
