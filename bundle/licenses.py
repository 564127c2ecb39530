"""Collect the licenses of all bundled components, identified from the bundle's source files."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib.metadata import Distribution, distribution, distributions
from pathlib import Path

# PyInstaller's table of contents entry: (path in the bundle, source path, typecode).
type TocEntry = tuple[str, str | None, str]

_LICENSE_PATH_PATTERN = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)


def collect_licenses(entries: Iterable[TocEntry], output_directory: Path) -> None:
    """Copy the licenses for `entries` to one subdirectory of `output_directory` per component, and write INDEX.txt."""
    typecode_by_path = {Path(source): typecode for _, source, typecode in entries if source}
    index_lines = [
        _copy_python_license(output_directory),
        _copy_package_licenses(distribution("pyinstaller"), output_directory),
    ]
    for package in distributions():
        package_paths = {Path(str(file.locate())) for file in package.files or []}
        if package.name.lower() not in ("yibi", "pyinstaller") and package_paths & typecode_by_path.keys():
            index_lines.append(_copy_package_licenses(package, output_directory))
        typecode_by_path = {path: typecode for path, typecode in typecode_by_path.items() if path not in package_paths}
    index_lines += [
        _copy_system_library_license(path, output_directory)
        for path, typecode in typecode_by_path.items()
        if typecode == "BINARY"
    ]
    (output_directory / "INDEX.txt").write_text(
        "\n".join(sorted(set(index_lines), key=str.lower)) + "\n", encoding="utf-8"
    )


def _copy_python_license(output_directory: Path) -> str:
    """Copy Python's license to `output_directory` and return its index line."""
    search_directories = Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix)
    _copy_file(
        next(file for directory in search_directories if (file := directory / "LICENSE.txt").exists()),
        output_directory / "Python/LICENSE.txt",
    )
    return f"Python {sysconfig.get_python_version()}: PSF-2.0"


def _copy_package_licenses(package: Distribution, output_directory: Path) -> str:
    """Copy the license files and METADATA of `package` to `output_directory` and return its index line."""
    for file in package.files or []:
        is_text = file.suffix not in (".py", ".pyc") and ".." not in file.parts
        # METADATA names the authors and the license even if the wheel has no license file.
        if is_text and (_LICENSE_PATH_PATTERN.search(file.as_posix()) or file.name == "METADATA"):
            _copy_file(
                Path(str(file.locate())), output_directory / package.name / "-".join(file.parts[1:] or file.parts)
            )
    metadata = package.metadata
    classifier_licenses = [
        classifier.rpartition(":: ")[2]
        for classifier in metadata.get_all("Classifier", [])
        if classifier.startswith("License")
    ]
    license_names = (
        metadata.get_all("License-Expression")
        or classifier_licenses
        or metadata.get_all("License")
        or ["see its directory"]
    )
    return f"{package.name} {package.version}: {', '.join(name.splitlines()[0] for name in license_names)}"


def _copy_system_library_license(library_path: Path, output_directory: Path) -> str:
    """Copy the license of the Debian package that owns `library_path` to `output_directory`; return its index line.

    Libraries that ship with Python are covered by Python's license, so nothing is copied for them.
    """
    fallback_line = f"{library_path.name}: provided by Python or the build system"
    if library_path.name.startswith("libpython") or not shutil.which("dpkg-query"):
        return fallback_line
    query_result = subprocess.run(
        ["dpkg-query", "--search", f"*/{library_path.resolve().name}"], capture_output=True, text=True
    )
    package_name = query_result.stdout.partition(":")[0]
    if not (copyright_path := Path("/usr/share/doc") / package_name / "copyright").exists():
        return fallback_line
    _copy_file(copyright_path, output_directory / package_name / "copyright")
    for license_path in re.findall(r"/usr/share/common-licenses/[\w.-]*\w", copyright_path.read_text(encoding="utf-8")):
        if Path(license_path).exists():
            _copy_file(Path(license_path), output_directory / package_name / Path(license_path).name)
    return f"{library_path.name}: see {package_name}"


def _copy_file(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, destination)
