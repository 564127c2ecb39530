"""Package the browser extension, which is built from extension/, with the configuration of one site."""

from pathlib import Path

BUILD_DIRECTORY = Path(__file__).parent / "built"
