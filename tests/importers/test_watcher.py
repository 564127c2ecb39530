from yibi.core.errors import YibiError
from yibi.importers import ImportOptions
from yibi.importers.watcher import DirectoryPoller


def poll_file_names(poller):
    """Run `poller` once and return the names of the files that it would import."""
    paths = []
    poller.poll_once(paths.extend)
    return [path.name for path in paths]


def test_poller_imports_file_once_it_is_stable(write_export):
    poller = DirectoryPoller(write_export("a.txt", "发热").parent, ImportOptions(), print)
    assert poll_file_names(poller) == []
    write_export("a.txt", "发热3天。")
    assert [poll_file_names(poller) for _ in range(3)] == [[], ["a.txt"], []]
    write_export("a.txt", "发热3天，伴咳嗽。")
    assert [poll_file_names(poller) for _ in range(2)] == [[], ["a.txt"]]


def test_poller_reports_invalid_file_once_and_imports_others(write_export):
    error_messages = []
    write_export("a.jsonl", "{")
    poller = DirectoryPoller(write_export("b.txt", "发热。").parent, ImportOptions(), error_messages.append)
    assert [poll_file_names(poller) for _ in range(3)] == [[], ["b.txt"], []]
    assert len(error_messages) == 1
    assert "a.jsonl" in error_messages[0]


def test_poller_retries_when_store_is_locked(write_export):
    def raise_lock_error(paths):
        raise YibiError("locked")

    error_messages = []
    poller = DirectoryPoller(write_export("a.txt", "发热。").parent, ImportOptions(), error_messages.append)
    for _ in range(3):
        poller.poll_once(raise_lock_error)
    assert (error_messages, poll_file_names(poller)) == (["locked"], ["a.txt"])
