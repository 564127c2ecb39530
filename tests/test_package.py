"""Test the PyInstaller package with an empty PATH. Build it first with `pyinstaller build.spec`."""

import json
import os
import shutil
import sys
from functools import partial

import pytest
from tests.support.cli import run_yibi
from tests.support.repository import REPOSITORY_ROOT
from tests.support.sample_notes import FIRST_SAMPLE, SECOND_SAMPLE, encode_json_lines, make_notes
from tests.support.server import ServerProcess

from yibi.core.data_directory import RESOURCES_DIRECTORY

pytestmark = pytest.mark.package

MINIMAL_ENVIRONMENT = {"PATH": ""} | {name: os.environ[name] for name in ("SYSTEMROOT", "TEMP") if name in os.environ}


@pytest.fixture(scope="module")
def package_directory(tmp_path_factory):
    """Return a copy of the package at a path with a space and Chinese characters, as is common on Windows."""
    dist_directory = REPOSITORY_ROOT / "dist/yibi"
    assert dist_directory.is_dir(), "Run `pyinstaller build.spec` first."
    return shutil.copytree(dist_directory, tmp_path_factory.mktemp("package") / "医笔 program", symlinks=True)


@pytest.fixture
def executable_command(package_directory):
    return [package_directory / ("yibi.exe" if sys.platform == "win32" else "yibi")]


@pytest.fixture
def run_package(executable_command, data_directory, tmp_path):
    """Return `run_yibi` bound to the packaged executable, a minimal environment and `tmp_path`."""
    environment = MINIMAL_ENVIRONMENT | {"YIBI_HOME": str(data_directory.root)}
    return partial(run_yibi, program=executable_command, environment=environment, cwd=tmp_path)


def test_package_is_small_excludes_torch_and_includes_licenses(package_directory):
    assert sum(path.stat().st_size for path in package_directory.rglob("*") if path.is_file()) < 300e6
    assert not list(package_directory.glob("_internal/torch*"))
    for name in "Python", "Flask", "tomotopy", "rjieba", "numpy", "onnxruntime", "tornado":
        assert any((package_directory / "licences" / name).iterdir())


def test_demo_starts_without_building_indexes(executable_command, data_directory):
    with ServerProcess(
        data_directory, "--no-open", subcommand="demo", program=executable_command, environment=MINIMAL_ENVIRONMENT
    ) as demo:
        assert "Building" not in demo.log
        demo.token = demo.send_request("/demo/config.json").json["token"]
        for path in "/demo/", "/embed/yibi.js", "/v1/openapi.json":
            assert demo.send_request(path).status == 200, path
        assert demo.send_request("/v1/complete", {"before": "患者神志"}).json["candidates"]


def test_server_keeps_serving_during_imports(executable_command, run_package, data_directory, tmp_path):
    with ServerProcess(data_directory, program=executable_command, environment=MINIMAL_ENVIRONMENT) as server:
        assert "Building" not in server.log
        assert server.send_request("/admin/admin.js").status == 200
        (tmp_path / "病历.jsonl").write_bytes(encode_json_lines(make_notes(FIRST_SAMPLE)))
        # The example notes make the corpus large enough to train the topic model and the ranker.
        run_package("import", "病历.jsonl", RESOURCES_DIRECTORY / "notes")
        assert server.suggests_sample(FIRST_SAMPLE)
        assert server.run_job("import", {"more.jsonl": encode_json_lines(make_notes(SECOND_SAMPLE))})["state"] == "done"
        assert server.suggests_sample(SECOND_SAMPLE)
    run_package("backup", "backup.zip")
    run_package("publish", "snapshot.zip")
    run_package("doctor", "--port", "0")


def test_extract_reads_office_text_and_html_files(run_package, tmp_path):
    import docx
    import openpyxl

    text, document, workbook = "因发热、咳嗽入院，诊断为肺炎。", docx.Document(), openpyxl.Workbook()
    document.add_paragraph(text)
    document.save(tmp_path / "a.docx")
    workbook.active.append(["住院号", "病历内容"])
    workbook.active.append([1, text])
    workbook.save(tmp_path / "b.xlsx")
    (tmp_path / "c.txt").write_text(text, encoding="gbk")
    (tmp_path / "d.html").write_text(f"<p>{text}</p>", encoding="utf-8")
    output_lines = run_package("extract", "a.docx", "b.xlsx", "c.txt", "d.html").stdout.splitlines()
    assert len(output_lines) == 4
    for line in output_lines:
        assert "肺炎" in [text[entity["start"] : entity["end"]] for entity in json.loads(line)["entities"]]


def test_extension_command_writes_configured_token(run_package, tmp_path):
    run_package(
        "extension", "--site", "https://ehr.hospital.cn", "--server", "https://yibi.hospital.cn", "--out", "out"
    )
    assert json.loads((tmp_path / "out/config.json").read_bytes())["token"] == run_package("token").stdout.strip()


def test_train_command_reports_missing_dependencies(run_package):
    assert (
        "Install it in Python" in run_package("train", "entities", ".", "--out", "model", expected_exit_code=1).stderr
    )


def test_large_import_succeeds_with_worker_processes(run_package, tmp_path):
    notes = [
        note for day in range(100) for note in make_notes([f"第{day}天。", "，".join(["".join(FIRST_SAMPLE)] * 25)])
    ]
    (tmp_path / "many.jsonl").write_bytes(encode_json_lines(notes))
    assert "Sections added: 400." in run_package("import", "many.jsonl").stdout
