"""Adds the built extension and the example notes' indexes to the wheel.

An installed wheel then needs no Node, and its first start builds nothing.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class WheelBuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._data_directory = tempfile.TemporaryDirectory()
        self._build_extension()
        # An editable install has no bundled indexes: they would go stale as the code changes.
        if version != "editable":
            build_data["force_include"][str(self._build_example_indexes())] = "yibi/resources/indexes"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._data_directory.cleanup()

    def _build_extension(self) -> None:
        npm = shutil.which("npm")
        if npm is None:
            raise RuntimeError("Building Yibi from source requires Node 26 or later. Install it, or install a wheel.")
        directory = Path(self.root) / "extension"
        # `npm ci --omit=dev` would remove the linters from a developer's node_modules.
        if not (directory / "node_modules" / "esbuild").exists():
            subprocess.run([npm, "ci", "--omit=dev", "--ignore-scripts"], cwd=directory, check=True)
        subprocess.run([npm, "run", "--silent", "build"], cwd=directory, check=True)

    def _build_example_indexes(self) -> Path:
        """Run `yibi reindex` on an empty data directory, and return the directory of the new indexes."""
        environment = os.environ | {"YIBI_HOME": self._data_directory.name}
        command = [sys.executable, "-m", "yibi", "reindex"]
        subprocess.run(command, cwd=Path(self.root) / "server", env=environment, check=True)
        indexes_directory = Path(self._data_directory.name) / "indexes"
        return indexes_directory / (indexes_directory / "current").read_text(encoding="utf-8")
