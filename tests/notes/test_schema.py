"""Tests for creating the note store concurrently, and for migrating the patient links of format 1."""

import hmac
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from tests.support.note_store import erase_by_id, list_patient_numbers, list_texts

from yibi.core.data_directory import DataDirectory
from yibi.core.database import open_transaction
from yibi.core.errors import YibiError
from yibi.notes.schema import MIGRATIONS
from yibi.notes.store import DATABASE_FILENAME, KEY_FILENAME, open_note_store

NATIONAL_ID = "110101199003074518"
# The id that format 1 filed each note under, its text, and the patient's links.
FORMAT_1_NOTES = [
    ("7001", "产后恢复好。", ["ID 患者ID:7001", "ID 住院号:5001", f"ID 身份证号:{NATIONAL_ID}"]),
    ("7002", "吃奶好。", ["ID 患者ID:7002", f"ID 身份证号:{NATIONAL_ID}"]),
    ("5001", "顺产。", ["ID 住院号:5001", "NAME 乔岚"]),
    ("5002", "发热。", ["ID 住院号:5002"]),
    (None, "咳嗽。", []),
]


def compute_format_1_hash(message):
    return message and hmac.digest(b"key", message.encode(), "sha256")[:16]


@pytest.fixture
def note_store(data_directory):
    """Yield a store that was migrated from `FORMAT_1_NOTES` and an erased patient with the ids 7009 and 5009."""
    data_directory.ensure_path(KEY_FILENAME).write_text("key")
    with open_transaction(data_directory.ensure_path(DATABASE_FILENAME), MIGRATIONS[:1]) as connection:
        for patient_id, text, links in FORMAT_1_NOTES:
            patient_hash = compute_format_1_hash(patient_id)
            row = compute_format_1_hash(repr((patient_hash, None, text))), patient_hash, text
            connection.execute("INSERT INTO notes VALUES (NULL, ?, ?, NULL, NULL, NULL, ?, '[]', '[]')", row)
            link_rows = [(patient_hash, compute_format_1_hash(link), link.startswith("ID")) for link in links]
            connection.executemany("INSERT INTO links VALUES (?, ?, ?)", link_rows)
        for message in "7009", "ID 患者ID:7009", "ID 住院号:5009":
            connection.execute("INSERT INTO forgotten VALUES (?)", [compute_format_1_hash(message)])
    with open_note_store(data_directory) as note_store:
        yield note_store


@pytest.mark.parametrize("patient_id", ["7001", "5001", "住院号:5001"])
def test_migrated_mother_is_erased_without_baby(note_store, import_text, patient_id):
    assert list_patient_numbers(note_store) == [1, 1, 1, 2, 0]
    with pytest.raises(YibiError, match="ambiguous"):
        erase_by_id(note_store, NATIONAL_ID)
    erase_by_id(note_store, patient_id)
    counts = import_text(f"患者ID,身份证号,内容\n7001,{NATIONAL_ID},复诊。\n7002,{NATIONAL_ID},黄疸消退。")
    assert counts.forgotten == 1
    assert list_texts(note_store) == ["吃奶好。", "发热。", "咳嗽。", "黄疸消退。"]


def test_migrated_tombstones_apply_to_linked_ids(note_store, import_text):
    assert import_text("患者ID,住院号,内容\n7009,,复诊。\n,5009,复诊。\n7010,5009,复诊。").forgotten == 3


def test_import_upgrades_migrated_notes(note_store, import_text):
    counts = import_text("患者ID,住院号,门诊号,内容\n7003,5002,,发热。\n7003,,,咳嗽。\n,,5002,头痛。")
    assert (counts.new, counts.already_there) == (1, 2)
    erase_by_id(note_store, "7003")
    assert list_texts(note_store) == ["产后恢复好。", "吃奶好。", "顺产。", "头痛。"]


def test_concurrent_connections_create_one_database_and_key(tmp_path):
    barrier = threading.Barrier(4)

    def compute_hash(data_directory):
        barrier.wait(60)
        with open_note_store(data_directory) as note_store:
            assert note_store.was_never_imported()
            return note_store.hasher.compute_hmac("message")

    with ThreadPoolExecutor(4) as executor:
        for index in range(5):
            assert len(set(executor.map(compute_hash, [DataDirectory(tmp_path / str(index))] * 4))) == 1
