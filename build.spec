# `pyinstaller build.spec` writes dist/yibi, a self-contained bundle that needs neither Python nor network access.
import shutil
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_dynamic_libs

sys.path.insert(0, SPECPATH)
from bundle import contents, licenses

analysis = Analysis(
    [contents.ENTRY_SCRIPT],
    binaries=collect_dynamic_libs("pydivsufsort", search_patterns=["*divsufsort*.so*", "*.dll", "*.dylib"]),
    datas=contents.list_data_files() + contents.build_generated_files(Path(workpath) / "generated"),
    hiddenimports=contents.list_yibi_modules() + contents.list_tomotopy_extensions(),
    excludes=contents.EXCLUDED_MODULES,
)
analysis.datas = [entry for entry in analysis.datas if contents.should_include(entry[0])]
analysis.binaries = [entry for entry in analysis.binaries if contents.should_include(entry[0])]

executable = EXE(PYZ(analysis.pure), analysis.scripts, name="yibi", exclude_binaries=True, upx=False)
output_directory = Path(COLLECT(executable, analysis.binaries, analysis.datas, name="yibi", upx=False).name)

contents.strip_libraries(output_directory)
licenses.collect_licenses([*analysis.pure, *analysis.binaries, *analysis.datas], output_directory / "licences")
for name in "deploy", "docs":
    shutil.copytree(Path(SPECPATH) / name, output_directory / name)
for path in Path(SPECPATH).glob("LICENSE*"):
    shutil.copy(path, output_directory)
