"""The part of a patient context that depends only on the record, and is cached between keystrokes."""

from bisect import bisect_right
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from yibi.patient.allergy_parser import ALLERGY_LIST_SOURCE, AllergyParser, AllergyStatement
from yibi.patient.chunks import MAX_RECORD_LENGTH, RecordChunk
from yibi.patient.claim_parser import ClaimParser, RecordClaims
from yibi.patient.fact_parser import NON_PATIENT_SECTIONS, FactParser
from yibi.patient.models import Patient
from yibi.patient.sex_parser import Sex, SexParser
from yibi.patient.timestamps import normalize_timestamp, parse_timestamp, to_epoch_seconds
from yibi.text.normalization import normalize_width_and_case
from yibi.text.sections import SectionSpan, find_section_spans, normalize_section_name

_TERM_CACHE_SIZE = 1024
_PRE_ADMISSION_PERIOD = timedelta(days=1)  # an emergency visit belongs to the admission that follows it


class RecordEntry(NamedTuple):
    """One note, report or procedure."""

    text: str
    source: str
    time: str | None


class RecordContent(NamedTuple):
    """The hashable content of a `Patient` that `Record` reads. `today` is the base of relative times."""

    conditions: tuple[str, ...]
    medications: tuple[str, ...]
    allergies: tuple[str, ...]
    procedures: tuple[RecordEntry, ...]
    reports: tuple[RecordEntry, ...]
    notes: tuple[tuple[str, str | None, str | None, str | None], ...]  # text, section, note type and time
    skin_tests: tuple[RecordEntry, ...]
    admission_time: str | None
    today: date

    @classmethod
    def from_patient(cls, patient: Patient) -> RecordContent:
        """Return the content of `patient`."""
        return cls(
            tuple(patient.conditions),
            tuple(patient.medications),
            tuple(patient.allergies),
            tuple(RecordEntry(item.name, "手术操作", item.time) for item in patient.procedures),
            tuple(
                RecordEntry(f"{item.name}：{item.conclusion or ''}", "检查报告", item.time) for item in patient.reports
            ),
            tuple((note.text, note.section, note.note_type, note.time) for note in patient.notes),
            tuple(
                RecordEntry(f"{item.name}：{item.value}", "皮试", item.time)
                for item in patient.observations
                if "皮试" in item.name
            ),
            patient.admission_time,
            date.today(),
        )


class RecordParsers(NamedTuple):
    """The parsers that all records share."""

    sex: SexParser
    allergy: AllergyParser
    claim: ClaimParser
    fact: FactParser


class Record:
    """The chunks of `content`, and what the rules find in them.

    Attributes:
        list_chunks: The condition, medication and procedure lists.
        text_chunks: The notes and reports, newest first, up to `MAX_RECORD_LENGTH` characters.
        patient_chunks: The chunks that describe this patient, without the medication list.
        is_truncated: Whether older text exists, which is read only for allergies, sex and age.
    """

    def __init__(self, parsers: RecordParsers, content: RecordContent) -> None:
        self._parsers, self._content = parsers, content
        self.admission_time = parse_timestamp(content.admission_time)
        list_chunks = [
            *self._chunk_list(content.conditions, "诊断", "conditions"),
            *self._chunk_list(content.medications, "用药", "medications"),
            *self._chunk_entries(content.procedures, "procedures"),
        ]
        note_entries = tuple(
            RecordEntry(text, normalize_section_name(section) or note_type or "既往记录", time)
            for text, section, note_type, time in content.notes
        )
        text_chunks = [*self._chunk_entries(note_entries, "notes"), *self._chunk_entries(content.reports, "reports")]
        seconds_by_time = {time: to_epoch_seconds(time) for time in {chunk.time for chunk in text_chunks}}
        text_chunks.sort(key=lambda chunk: -seconds_by_time[chunk.time])
        self._all_chunks = list_chunks + text_chunks
        self.list_chunks, self.text_chunks = _truncate_chunks(list_chunks), _truncate_chunks(text_chunks)
        self.is_truncated = len(self.list_chunks) + len(self.text_chunks) < len(self._all_chunks)
        self.patient_chunks = [
            chunk
            for chunk in self.list_chunks + self.text_chunks
            if chunk.field != "medications" and chunk.source not in NON_PATIENT_SECTIONS
        ]
        self.find_chunks = lru_cache(_TERM_CACHE_SIZE)(self._find_chunks)

    @cached_property
    def allergy_statements(self) -> list[tuple[RecordChunk, AllergyStatement]]:
        """The allergy statements in the whole record, with those of the structured list first."""
        chunks = [
            *self._chunk_list(self._content.allergies, ALLERGY_LIST_SOURCE, "allergies"),
            *self._chunk_entries(self._content.skin_tests, "observations"),
            *self._all_chunks,
        ]
        return [(chunk, statement) for chunk in chunks for statement in self._parsers.allergy.parse_chunk(chunk)]

    @cached_property
    def sex(self) -> Sex | None:
        """The sex that the whole record's text implies."""
        return self._parsers.sex.infer_sex(c for c in self._all_chunks if c.source not in NON_PATIENT_SECTIONS)

    @cached_property
    def age(self) -> str | None:
        """The age in the newest text that states one."""
        return self._parsers.sex.find_age(c for c in self._all_chunks if c.source not in NON_PATIENT_SECTIONS)

    @cached_property
    def claims(self) -> RecordClaims:
        """The concepts that `patient_chunks` affirm or negate."""
        return self._parsers.claim.collect_claims(self.patient_chunks)

    def _find_chunks(self, term: str) -> tuple[list[RecordChunk], list[RecordChunk]]:
        """Return the `list_chunks` and the `text_chunks` that contain the normalized `term`."""
        list_chunks, text_chunks = (
            [chunk for chunk, text in pairs if term in text] for pairs in self._normalized_chunks
        )
        return list_chunks, text_chunks

    @cached_property
    def _normalized_chunks(self) -> list[list[tuple[RecordChunk, str]]]:
        return [
            [(chunk, normalize_width_and_case(chunk.text)) for chunk in chunks]
            for chunks in (self.list_chunks, self.text_chunks)
        ]

    def _chunk_list(self, items: tuple[str, ...], source: str, field: str) -> Iterator[RecordChunk]:
        for index, text in enumerate(items):
            yield from self._parsers.fact.chunk_section(RecordChunk(text, source, None, field, index))

    def _chunk_entries(self, entries: tuple[RecordEntry, ...], field: str) -> Iterator[RecordChunk]:
        """Yield the chunks of `entries` from last to first. A note is split at its section headings."""
        for index, (text, source, timestamp) in reversed(list(enumerate(entries))):
            iso_time, time = normalize_timestamp(timestamp), parse_timestamp(timestamp)
            is_past = bool(time and self.admission_time and time < self.admission_time - _PRE_ADMISSION_PERIOD)
            sections = list(find_section_spans(text, source)) if field == "notes" else [SectionSpan(None, 0, len(text))]
            for name, start, end in reversed(sections):
                history_length = end - start if is_past else 0
                section = RecordChunk(text[start:end], name or source, iso_time, field, index, start, history_length)
                yield from reversed(self._parsers.fact.chunk_section(section))


def _truncate_chunks(chunks: list[RecordChunk]) -> list[RecordChunk]:
    """Return the longest prefix of `chunks` with at most `MAX_RECORD_LENGTH` characters."""
    return chunks[: bisect_right(list(accumulate(len(chunk.text) for chunk in chunks)), MAX_RECORD_LENGTH)]
