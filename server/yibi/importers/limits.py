"""Size limits for imports. Keep them in sync with docs/importing.md."""

MB = 1024 * 1024

MAX_FILE_BYTES = 256 * MB  # Also applies to zip members.
MAX_MARKUP_BYTES = 64 * MB  # Parsed XML and HTML take many times their size in memory.
MAX_NOTE_LENGTH = 1_000_000
MAX_FIELD_COUNT = 1000  # Distinct names, IDs and addresses for one note.
MAX_TERM_LENGTH = 200
MAX_CELL_COUNT = 20_000_000  # In the bounding rectangle of a sheet's cells.
MAX_ROWS_ABOVE_HEADER = 50
MAX_RTF_DEPTH = 256
MAX_PDF_PAGE_COUNT = 2000
MAX_PDF_CHARACTER_COUNT = 1_000_000
PDF_TIMEOUT_SECONDS = 120

MAX_ZIP_DEPTH = 3
MAX_DIRECTORY_DEPTH = 64
MAX_ZIP_MEMBER_COUNT = 200_000
MAX_UNCOMPRESSED_BYTES = 2048 * MB
MAX_EXPANSION_RATIO = 200
MIN_EXPANSION_BUDGET = 32 * MB  # Output up to this size is allowed at any expansion ratio.
