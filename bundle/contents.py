"""Select and generate the modules and data files of the PyInstaller bundle."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path, PurePath

import yibi
import yibi_training
from yibi.core import checksums
from yibi.core.data_directory import DataDirectory
from yibi.core.progress import show_progress_bar
from yibi.extension import BUILD_DIRECTORY
from yibi.extraction.model_store import DEFAULT_MODEL_DIRECTORY
from yibi.indexing.index_set import get_active_index_directory
from yibi.indexing.operations import rebuild_indexes
from yibi.startup import EXAMPLE_INDEXES_DIRECTORY

# PyInstaller's `datas` entry: (source file or directory, destination directory in the bundle).
type DataFileEntry = tuple[str, str]

_SERVER_PACKAGE, _TRAINING_PACKAGE = Path(yibi.__file__).parent, Path(yibi_training.__file__).parent
ENTRY_SCRIPT = str(_SERVER_PACKAGE / "__main__.py")

EXCLUDED_MODULES = [
    *["torch", "torchcrf", "transformers", "safetensors", "onnx", "matplotlib"],  # for training only
    # Optional imports of dependencies, in code paths that Yibi never runs.
    *["IPython", "PIL", "chardet", "fsspec", "hypothesis", "mypy", "pandas", "psutil", "pytest", "sympy", "yaml"],
    *["setuptools", "pkg_resources", "tkinter"],
    *["_curses", "dotenv", "onnxruntime.quantization", "onnxruntime.tools", "onnxruntime.transformers"],
    "readline",  # GPL
]
_EXCLUDED_PATH_PREFIXES = [
    "sklearn/datasets/",
    "onnxruntime/capi/libonnxruntime.",  # the C API library, which the Python module links statically
    "yibi_training/entities/",
]
_TRAINING_WEIGHTS_SUFFIX = ".safetensors"


def list_yibi_modules() -> list[str]:
    """Return the names of all Yibi modules, because static analysis misses those that are imported dynamically.

    This includes `yibi_training`, whose evaluation and conversion modules do not need torch.
    """
    module_paths = [
        path.with_suffix("") for path in _iter_package_files() if path.suffix == ".py" and path.stem != "__main__"
    ]
    return [".".join(_get_bundle_path(path).parts).removesuffix(".__init__") for path in module_paths]


def list_tomotopy_extensions() -> list[str]:
    """Return the names of tomotopy's extension modules, which it imports dynamically by CPU instruction set.

    The AVX variants are omitted because each adds over 30 MB, and tomotopy falls back to the baseline variant.
    """
    module_names = (path.name.partition(".")[0] for path in distribution("tomotopy").files or [])
    return [name for name in module_names if name.startswith("_tomotopy") and "avx" not in name]


def list_data_files() -> list[DataFileEntry]:
    """Return entries for the packages' data files, except training weights. Exit if the extension is not built."""
    if not (BUILD_DIRECTORY / "extension").is_dir():
        raise SystemExit("The extension is not built. Run `npm ci && npm run build` in extension/.")
    return [
        (str(path), str(_get_bundle_path(path).parent))
        for path in _iter_package_files()
        if path.suffix not in (".py", ".pyc", _TRAINING_WEIGHTS_SUFFIX)
    ]


def build_generated_files(work_directory: Path) -> list[DataFileEntry]:
    """Generate the example indexes and the default model's checksums in `work_directory`, and return their entries.

    Prebuilt indexes speed up the first start. `yibi doctor` verifies the checksums.
    """
    shutil.rmtree(work_directory, ignore_errors=True)
    data_directory = DataDirectory(work_directory / "home")
    rebuild_indexes(data_directory, show_progress_bar)
    model_directory = shutil.copytree(
        DEFAULT_MODEL_DIRECTORY, work_directory / "model", ignore=shutil.ignore_patterns(f"*{_TRAINING_WEIGHTS_SUFFIX}")
    )
    checksums.write_checksums(model_directory)
    for path in filter(Path.is_file, work_directory.rglob("*")):
        path.chmod(0o644)  # The service account may differ from the account that installs the files.
    return [
        (str(get_active_index_directory(data_directory)), str(_get_bundle_path(EXAMPLE_INDEXES_DIRECTORY))),
        (str(model_directory / checksums.CHECKSUMS_FILENAME), str(_get_bundle_path(DEFAULT_MODEL_DIRECTORY))),
    ]


def should_include(bundle_path: str) -> bool:
    """Return whether the file at `bundle_path` is outside all excluded path prefixes."""
    return not PurePath(bundle_path).as_posix().startswith(tuple(_EXCLUDED_PATH_PREFIXES))


def strip_libraries(output_directory: Path) -> None:
    """On Linux, remove library symlinks and unneeded symbols from `output_directory`."""
    if sys.platform == "linux":
        for library in *output_directory.rglob("*.so"), *output_directory.rglob("*.so.*"):
            if library.is_symlink():
                library.unlink()  # Wheels load without the symlink, and copying it would duplicate its target.
            elif library.parent.suffix != ".libs":  # `strip` can corrupt libraries patched by auditwheel.
                subprocess.run(["strip", "--strip-unneeded", library], check=True)


def _iter_package_files() -> Iterator[Path]:
    return (
        path
        for package in (_SERVER_PACKAGE, _TRAINING_PACKAGE)
        for path in sorted(package.rglob("*"))
        if path.is_file()
    )


def _get_bundle_path(path: Path) -> Path:
    """Return `path` relative to the parent of its top-level package, which is its location in the bundle."""
    return path.relative_to((_SERVER_PACKAGE if path.is_relative_to(_SERVER_PACKAGE) else _TRAINING_PACKAGE).parent)
