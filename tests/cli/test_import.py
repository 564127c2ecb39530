import subprocess

import pytest
from tests.support.cli import YIBI_COMMAND, run_yibi_in_process
from tests.support.export_builders import EXPECTED_ROWS, TABLE_ROWS, build_csv, build_zip, write_files

from yibi.core.errors import YibiError
from yibi.notes.store import open_note_store


@pytest.fixture
def export_directory(tmp_path):
    return tmp_path / "export"


def test_import_dry_run_prints_masked_text_and_stores_nothing(export_directory, data_directory):
    write_files(export_directory, {"a.csv": "住院号,姓名,内容\n700123,阿依古丽,主诉：阿依古丽发热3天。\n,,咳嗽。"})
    output = run_yibi_in_process("import", "--dry-run", "--department", "儿科", export_directory / "a.csv").output
    assert "[patient 1 | 儿科 | 主诉]\n〔姓名〕发热〔时长〕" in output
    assert "without a patient id: 1" in output
    assert "700123" not in output
    assert not data_directory.root.exists()


def test_import_is_idempotent(export_directory):
    write_files(export_directory, {"a.csv": build_csv(TABLE_ROWS), "b.pdf": "%PDF"}, "gbk")
    output = run_yibi_in_process("import", export_directory).output
    assert "Sections added: 6." in output
    assert "identified by: 住院号" in output
    assert "Skipped" in output
    assert "Sections added: 0. Already in the library: 6." in run_yibi_in_process("import", export_directory).output


def test_import_fails_without_notes(export_directory):
    write_files(export_directory, {"a.csv": "住院号,内容\n"})
    with pytest.raises(YibiError, match="No notes"):
        run_yibi_in_process("import", export_directory / "a.csv")


def test_import_applies_encoding_only_to_files_that_are_not_utf8(export_directory):
    big5_zip = build_zip({"a.txt": "發熱伴頭暈。".encode("big5")})
    write_files(export_directory, {"a.zip": big5_zip, "b.txt": "咳嗽伴咳痰。"})
    output = run_yibi_in_process("import", "--dry-run", "--encoding", "big5", export_directory).stdout
    assert "發熱伴頭暈。" in output
    assert "咳嗽伴咳痰。" in output


@pytest.mark.parametrize("encoding", ["gbk8", "base64", ""])
def test_import_rejects_unknown_encoding(export_directory, encoding):
    result = run_yibi_in_process("import", "--encoding", encoding, export_directory, expected_exit_code=2)
    assert f"unknown encoding {encoding!r}" in result.stderr


def test_lexicon_add_applies_encoding(export_directory):
    write_files(export_directory, {"a.txt": "高血壓\n糖尿病"}, "utf-16-le")
    result = run_yibi_in_process("lexicon", "add", "--dry-run", "--encoding", "utf-16-le", export_directory / "a.txt")
    assert result.stdout == "高血壓\n糖尿病\n"


def test_lexicon_commands_add_list_and_remove(export_directory):
    write_files(export_directory, {"a.csv": build_csv(TABLE_ROWS), "药品.txt": "阿司匹林\n呋塞米"})
    run_yibi_in_process("import", export_directory / "a.csv")
    run_yibi_in_process("lexicon", "add", export_directory / "药品.txt")
    assert run_yibi_in_process("lexicon", "list").output == "药品\t2\n"
    run_yibi_in_process("lexicon", "remove", "药品")
    with pytest.raises(YibiError, match="no term list named 药品"):
        run_yibi_in_process("lexicon", "remove", "药品")


def test_import_watch_continues_after_invalid_file(export_directory, data_directory):
    write_files(export_directory, {"a.jsonl": "{"})
    command = [*YIBI_COMMAND, "import", "--watch", "--every", "0.1", export_directory]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8") as process:
        try:
            assert any("a.jsonl" in line for line in process.stdout)
            write_files(export_directory, {"b.csv": build_csv(TABLE_ROWS)})
            assert any("Sections added" in line for line in process.stdout)
        finally:
            process.terminate()
    with open_note_store(data_directory) as note_store:
        assert len(note_store.load_notes()) == len(EXPECTED_ROWS)
