"""Safety checks for untrusted zip files, shared by importers and backups."""

import zipfile
import zlib

# The exceptions that `zipfile` raises for a corrupt archive.
ZIP_ERRORS = zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError

_ENCRYPTED_FLAG = 0x1


def is_supported_zip_entry(entry: zipfile.ZipInfo) -> bool:
    """Return whether `entry` is unencrypted, and either stored or deflated.

    For other compression methods, `zipfile` does not limit the output of a single read.
    """
    return not entry.flag_bits & _ENCRYPTED_FLAG and entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
