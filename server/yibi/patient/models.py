"""The request models that describe the current patient. They are never stored."""

from typing import Literal

from pydantic import BaseModel, Field

from yibi.core.models import RequestModel

MAX_NAME_LENGTH = 200  # of a drug, a value or a source, since one response may repeat it many times


class Observation(RequestModel):
    """A vital sign or a laboratory result."""

    name: str
    value: str
    unit: str | None = None
    time: str | None = None
    reference_range: str | None = None
    flag: Literal["high", "low", "abnormal"] | None = None


class Report(RequestModel):
    """The report of an imaging, pathology or other examination."""

    name: str
    conclusion: str | None = None
    time: str | None = None


class Procedure(RequestModel):
    """An operation or other procedure that was performed."""

    name: str
    time: str | None = None


class PriorNote(RequestModel):
    """An existing note, or one section of a note, about the patient."""

    text: str
    section: str | None = None
    note_type: str | None = None
    time: str | None = None


class Patient(RequestModel):
    """The record of the current patient."""

    sex: Literal["male", "female"] | None = None
    age: str | None = None
    admission_time: str | None = None
    conditions: list[str] = Field(default=[], max_length=1000)
    medications: list[str] = Field(default=[], max_length=1000)
    allergies: list[str] = Field(default=[], max_length=1000)
    observations: list[Observation] = Field(default=[], max_length=10_000)
    reports: list[Report] = Field(default=[], max_length=1000)
    procedures: list[Procedure] = Field(default=[], max_length=1000)
    notes: list[PriorNote] = Field(default=[], max_length=1000)


class NoteContext(RequestModel):
    """The metadata of the note being edited, and its patient."""

    section: str | None = None
    note_type: str | None = None
    department: str | None = None
    patient: Patient = Field(default_factory=Patient)


class RecordWarning(BaseModel):
    """Reports that part of the record was not read. Clients translate `code`; `message` is in English, for logs."""

    code: str
    message: str


class SlotOption(BaseModel):
    """A possible value for a slot, with the time and source that the record gives for it."""

    value: str
    time: str | None = None
    source: str


class Slot(BaseModel):
    """One 〔label〕 placeholder, with its options in rank order."""

    label: str
    options: list[SlotOption]
