"""The repository's root directory and its npm projects."""

import subprocess
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).parents[2]


def run_npm(project_directory, *arguments):
    """Run npm with `arguments` in `project_directory`, which is relative to the repository root."""
    subprocess.run(["npm", "--silent", *arguments], cwd=REPOSITORY_ROOT / project_directory, check=True)
