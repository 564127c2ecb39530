"""Helpers for build.spec, the PyInstaller build script."""
