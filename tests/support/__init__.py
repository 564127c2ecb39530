"""Helpers shared by the tests and benchmarks: processes, browsers and sample data."""
