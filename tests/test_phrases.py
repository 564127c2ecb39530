"""Conflict detection and the history of personal phrases."""

import random
import time

import pytest

from yibi.core.errors import YibiError
from yibi.phrases import HISTORY_RETENTION_SECONDS, MAX_PHRASE_COUNT, Phrase, PhraseStore

FIRST, SECOND, THIRD = (Phrase(trigger="sq", text=text) for text in ("神清", "神志清楚", "神志清"))


@pytest.fixture
def store(data_directory):
    phrase_store = PhraseStore(data_directory)
    phrase_store.save_phrases("甲", [FIRST])
    return phrase_store


def test_save_overwrites_only_replaced_phrases(store):
    assert store.save_phrases("甲", [SECOND], []) == (0, [FIRST])
    assert store.save_phrases("甲", [SECOND], [THIRD]) == (0, [FIRST])
    assert store.save_phrases("甲", [FIRST], []) == (0, [])
    assert store.save_phrases("甲", [SECOND], [FIRST]) == (1, [])
    assert store.save_phrases("甲", [THIRD]) == (1, [])
    assert [phrase.text for phrase in store.list_removed_phrases("甲")] == [SECOND.text, FIRST.text]
    assert store.list_removed_phrases("乙") == []


def test_rename_deletes_old_trigger_only_without_conflict(store):
    other_phrase, renamed_phrase = Phrase(trigger="b", text="腹软"), Phrase(trigger="b", text=FIRST.text)
    store.save_phrases("甲", [other_phrase])
    assert store.save_phrases("甲", [renamed_phrase], [FIRST]) == (0, [other_phrase])
    assert store.list_phrases("甲") == [other_phrase, FIRST]
    store.save_phrases("甲", [renamed_phrase], [FIRST, other_phrase])
    assert store.list_phrases("甲") == [renamed_phrase]


def test_save_past_limit_changes_nothing(store):
    with pytest.raises(YibiError, match="the maximum is"):
        store.save_phrases("甲", [Phrase(trigger=str(index), text="无") for index in range(MAX_PHRASE_COUNT)])
    assert store.list_phrases("甲") == [FIRST]


def test_history_expires(store, monkeypatch):
    store.delete_phrase("甲", FIRST.trigger)
    expiry_time = time.time() + HISTORY_RETENTION_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: expiry_time)
    assert store.list_removed_phrases("甲") == []


def test_every_stored_phrase_stays_listed_or_restorable(store):
    random_source, seen_phrases = random.Random(0), {(FIRST.trigger, FIRST.text)}

    def generate_phrases():
        return [Phrase(trigger=random_source.choice("abc"), text=random_source.choice("甲乙丙丁")) for _ in range(2)]

    for _ in range(30):
        if random_source.random() < 0.2:
            store.delete_phrase("甲", random_source.choice("abc"))
        else:
            store.save_phrases("甲", generate_phrases(), random_source.choice([None, generate_phrases()]))
        current_phrases = {(phrase.trigger, phrase.text) for phrase in store.list_phrases("甲")}
        seen_phrases |= current_phrases
        removed_phrases = {(phrase.trigger, phrase.text) for phrase in store.list_removed_phrases("甲")}
        assert removed_phrases == seen_phrases - current_phrases
