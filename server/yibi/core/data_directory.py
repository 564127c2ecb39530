"""The data directory (`YIBI_HOME`), which holds all of a site's state, and the loading of its rule files."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from pydantic import BaseModel

from yibi.core.rule_files import load_rule_file

RESOURCES_DIRECTORY = Path(__file__).parents[1] / "resources"


@dataclass(frozen=True)
class DataDirectory:
    """Paths and rule files of the data directory at `root`."""

    root: Path

    @classmethod
    def from_environment(cls) -> DataDirectory:
        """Return the directory named by `YIBI_HOME`, or the platform's user data directory if it is unset."""
        return cls(Path(os.environ.get("YIBI_HOME") or platformdirs.user_data_dir("yibi", appauthor=False)))

    def ensure_path(self, name: str) -> Path:
        """Return the path of `name` in the data directory, creating `root` with owner-only permissions if needed."""
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.root / name

    def load_rules[Model: BaseModel](self, name: str, model_type: type[Model]) -> Model:
        """Load the bundled `rules/{name}.toml` as `model_type`, with the changes in the data directory's file."""
        relative_path = Path("rules", f"{name}.toml")
        return load_rule_file(RESOURCES_DIRECTORY / relative_path, self.root / relative_path, model_type)


def create_subdirectory(path: Path) -> None:
    """Create `path` inside a data directory if it is missing, accessible to the accounts that can access the latter.

    On Windows, mode 0o700 drops the inherited permissions, so the service account could not read a directory that an
    administrator created. `tempfile.mkdtemp` uses that mode too.
    """
    path.mkdir(mode=0o777 if sys.platform == "win32" else 0o700, parents=True, exist_ok=True)
