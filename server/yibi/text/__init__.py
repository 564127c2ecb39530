"""String processing: normalization, segmentation, section headings, values and slots. Performs no I/O on user data."""
