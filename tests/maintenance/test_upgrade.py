from concurrent.futures import ThreadPoolExecutor

from tests.support.sample_notes import FIRST_SAMPLE

from yibi.core.progress import ignore_progress
from yibi.indexing.index_set import MANIFEST_FILENAME, IndexManifest, get_active_index_directory
from yibi.indexing.operations import rebuild_indexes
from yibi.patient.models import NoteContext
from yibi.service import AssistantService
from yibi.startup import warm_up_service


def test_running_service_keeps_serving_after_newer_version_replaces_indexes(imported_data_directory, caplog):
    service = warm_up_service(AssistantService(imported_data_directory))
    rebuild_indexes(imported_data_directory, ignore_progress, force=True)
    index_directory = get_active_index_directory(imported_data_directory)
    manifest = IndexManifest.load(index_directory).model_copy(update={"built_by": "99.0"})
    (index_directory / MANIFEST_FILENAME).write_text(manifest.model_dump_json())

    prefix, continuation = FIRST_SAMPLE
    with ThreadPoolExecutor() as executor:  # a new thread has no index files open yet
        candidates = executor.submit(service.get_completions, prefix, "", NoteContext()).result()
    assert candidates[0].text.startswith(continuation[:2])
    assert "Yibi 99.0" in caplog.text
