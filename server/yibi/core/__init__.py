"""Infrastructure with no clinical logic: files, databases, processes, settings and errors."""
