"""Conversion of FHIR R4 resources to a `Patient`. The browser fetches them; the server never calls the EHR."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from typing import Any, NamedTuple

from pydantic import ValidationError

from yibi.core.errors import format_validation_error
from yibi.fhir.clinical_resources import (
    AllergyIntolerance,
    ClinicalResource,
    Condition,
    DiagnosticReport,
    DocumentReference,
    Dosage,
    Encounter,
    MedicationUse,
    ObservationResource,
    PatientResource,
    ProcedureResource,
)
from yibi.fhir.code_systems import (
    ALLERGEN_NAMES_BY_SYSTEM,
    INACTIVE_CLINICAL_STATUSES,
    INVALID_VERIFICATION_STATUSES,
    NO_KNOWN_ALLERGY_CODES_BY_SYSTEM,
)
from yibi.fhir.models import CodeableConcept, Coding
from yibi.fhir.notes import AttachmentReader, NoteExtractor
from yibi.fhir.observations import drop_ambiguous_pressures, extract_observations
from yibi.fhir.resource_set import ResourceSet
from yibi.fhir.subjects import select_patient_resources
from yibi.patient.models import MAX_NAME_LENGTH, Patient, RecordWarning
from yibi.patient.timestamps import normalize_timestamp, to_epoch_seconds

_EXCLUDED_CONDITION_STATUSES = {"differential", *INVALID_VERIFICATION_STATUSES}
_ACTIVE_ENCOUNTER_STATUSES = {"arrived", "triaged", "in-progress", "onleave"}
_OUTPATIENT_ENCOUNTER_CLASSES = {"AMB", "FLD", "HH", "PRENC", "VR"}
_MAX_DAYS_SINCE_DISCHARGE = 7  # The record of a stay is completed after the discharge.


class ParsedPatient(NamedTuple):
    """A patient's record, and the warnings about the parts of it that were not read."""

    patient: Patient
    warnings: list[RecordWarning]


def parse_patient(
    resources: Iterable[object], read_attachment: AttachmentReader, today: date | None = None
) -> ParsedPatient:
    """Return the `Patient` described by `resources`, which may include Bundles, as of `today`.

    An invalid resource or attachment is skipped with a warning. Raises `YibiError` if `resources` belong to more than
    one patient, or if Bundles are nested too deeply.
    """
    today = today or date.today()
    resource_set = ResourceSet(resources)
    patient_resources = drop_ambiguous_pressures(select_patient_resources(resource_set))
    note_extractor = NoteExtractor(resource_set, read_attachment)
    items_by_field: dict[str, list[Any]] = defaultdict(list)
    for resource in patient_resources:
        for field, item in _extract_items(resource, resource_set, note_extractor):
            try:
                items_by_field[field] += getattr(Patient.model_validate({field: [item]}), field)
            except ValidationError as error:
                resource_set.add_warning("resource_unreadable", format_validation_error(error), resource)
    # The fields of a merged patient's current record take precedence over those of a replaced record.
    demographics = sorted(
        (resource for resource in patient_resources if isinstance(resource, PatientResource)),
        key=lambda patient: any(link.type in ("replaced-by", "refer") for link in patient.link),
    )
    fields = {
        "sex": next((patient.gender for patient in demographics if patient.gender in ("male", "female")), None),
        "age": next(filter(None, (_format_age(patient.birth_date, today) for patient in demographics)), None),
        "admission_time": _find_admission_time(patient_resources, today),
        **{field: _limit_items(field, items, resource_set) for field, items in items_by_field.items()},
    }
    return ParsedPatient(Patient.model_validate(fields), resource_set.warnings)


def _extract_items(
    resource: ClinicalResource, resource_set: ResourceSet, note_extractor: NoteExtractor
) -> Iterator[tuple[str, object]]:
    """Yield `(field, item)` for each list item of a `Patient` in `resource`, unless it is retracted or discontinued."""

    def get_names(concept: CodeableConcept) -> list[str]:
        """Return the preferred display text of `concept` in a list, or else add a warning and return an empty list."""
        if not (names := concept.get_display_texts()):
            resource_set.add_warning("resource_unreadable", "A code has no display text.", resource)
        return [name[:MAX_NAME_LENGTH] for name in names[:1]]

    match resource:
        case ObservationResource():
            yield from (("observations", item) for item in extract_observations(resource, resource_set))
        case AllergyIntolerance():
            yield from (("allergies", name) for name in _get_allergen_names(resource, resource_set))
        case Condition() if not resource.verification_status.get_codes() & _EXCLUDED_CONDITION_STATUSES:
            yield from (("conditions", _format_condition(name, resource)) for name in get_names(resource.code))
        case MedicationUse(status="active", do_not_perform=False) if resource.intent not in ("proposal", "option"):
            dosages = list(map(_format_dosage, (*resource.dosage_instruction, *resource.dosage)))
            for name in get_names(_get_medication_concept(resource, resource_set)):
                yield "medications", " ".join(filter(None, (name, *dosages)))
        case ProcedureResource(status="completed" | "in-progress"):
            period = resource.performed_period
            time = normalize_timestamp(resource.performed_date_time or period.start or period.end)
            yield from (("procedures", {"name": name, "time": time}) for name in get_names(resource.code))
        case DiagnosticReport() if not resource.is_retracted and resource.status != "registered":
            conclusion = resource.conclusion.strip() or "；".join(
                filter(None, (concept.get_display_text() for concept in resource.conclusion_code))
            )
            time = normalize_timestamp(resource.effective_time)
            for name in get_names(resource.code):
                yield "reports", {"name": name, "conclusion": conclusion or None, "time": time}
            for child in resource_set.get_contained_resources(resource):
                if isinstance(child, ObservationResource):
                    results = extract_observations(child, resource_set, resource.effective_time)
                    yield from (("observations", item) for item in results)
            if not conclusion:
                name = resource.code.get_display_text()
                notes = note_extractor.extract_notes(resource, resource.presented_form, name, resource.effective_time)
                yield from (("notes", note) for note in notes)
        case DocumentReference(status="current") if not resource.is_retracted:
            attachments = [content.attachment for content in resource.content]
            note_type = resource.description or resource.type.get_display_text()
            notes = note_extractor.extract_notes(resource, attachments, note_type, resource.date)
            yield from (("notes", note) for note in notes)


def _limit_items(field: str, items: list[Any], resource_set: ResourceSet) -> list[Any]:
    """Return the `items` that fit the list `field` of `Patient`: the newest if they have times, or else the first."""

    def sort_by_time(timed_items: list[Any]) -> list[Any]:
        return sorted(timed_items, key=lambda item: to_epoch_seconds(item.time))

    is_text = all(isinstance(item, str) for item in items)
    items = list(dict.fromkeys(items)) if is_text else items
    max_count = next(constraint.max_length for constraint in Patient.model_fields[field].metadata)
    if len(items) > max_count:
        resource_set.add_warning("record_truncated", f"Only {max_count:,} of {len(items):,} {field} were read.")
        return items[:max_count] if is_text else sort_by_time(items)[-max_count:]
    return sort_by_time(items) if field == "notes" else items


def _format_age(birth_date: str, today: date) -> str | None:
    """Return the age on `today` in years, or in months or days for an infant.

    `birth_date` may be only a year. Returns None if it is invalid or in the future.
    """
    if not (date_of_birth := _parse_date(f"{birth_date}-01" if len(birth_date) == 4 else birth_date)):
        return None
    month_count = (today.year - date_of_birth.year) * 12 + today.month - date_of_birth.month
    month_count -= today.day < date_of_birth.day
    if month_count < 0:
        return None
    if month_count >= 12:
        return str(month_count // 12)
    return f"{month_count}个月" if month_count else f"{(today - date_of_birth).days}天"


def _parse_date(time: str) -> date | None:
    timestamp = normalize_timestamp(time)
    return datetime.fromisoformat(timestamp).date() if timestamp else None


def _find_admission_time(resources: list[ClinicalResource], today: date) -> str | None:
    """Return the start of the newest stay that is in progress, or else of one that ended shortly before `today`."""
    stays = []
    for encounter in resources:
        if not isinstance(encounter, Encounter) or encounter.encounter_class.code in _OUTPATIENT_ENCOUNTER_CLASSES:
            continue
        is_active = encounter.status in _ACTIVE_ENCOUNTER_STATUSES
        end_date = _parse_date(encounter.period.end) if encounter.status == "finished" else None
        is_recent = end_date is not None and (today - end_date).days <= _MAX_DAYS_SINCE_DISCHARGE
        if (is_active or is_recent) and (start := normalize_timestamp(encounter.period.start)):
            # A ward transfer is `partOf` the admission, and an emergency visit may remain open after it.
            priority = (is_active, encounter.encounter_class.code != "EMER", not encounter.part_of.reference)
            stays.append((priority, to_epoch_seconds(start), start))
    return max(stays)[-1] if stays else None


def _get_allergen_names(allergy: AllergyIntolerance, resource_set: ResourceSet) -> list[str]:
    """Return the names of the substances of `allergy`, or none if it is inactive, refuted or a negation.

    A substance without a name is identified by its code, so that the patient is never taken to have no allergy.
    """
    if (
        allergy.verification_status.get_codes() & INVALID_VERIFICATION_STATUSES
        or allergy.clinical_status.get_codes() & INACTIVE_CLINICAL_STATUSES
        or any(allergy.code.get_codes(system) & codes for system, codes in NO_KNOWN_ALLERGY_CODES_BY_SYSTEM.items())
    ):
        return []
    names = []
    concepts = [allergy.code, *(reaction.substance for reaction in allergy.reaction)]
    for concept in concepts:
        known_codings = [
            Coding(display=ALLERGEN_NAMES_BY_SYSTEM.get(coding.system, {}).get(coding.code, ""))
            for coding in concept.coding
        ]
        names += CodeableConcept(coding=(*concept.coding, *known_codings), text=concept.text).get_display_texts()
    if names:
        return names
    resource_set.add_warning("allergy_unnamed", "The substance has no display text.", allergy)
    code = next((coding.code for concept in concepts for coding in concept.coding if coding.code), "")
    return [f"编码{code[:MAX_NAME_LENGTH]}的物质" if code else "某物质"]


def _format_condition(name: str, condition: Condition) -> str:
    """Return `name`, followed by ？ if `condition` is only suspected, or by 病史 if it is no longer active."""
    if condition.verification_status.get_codes() & {"unconfirmed", "provisional"}:
        return name.rstrip("?？") + "？"
    statuses = condition.clinical_status.get_codes()
    is_inactive = statuses & INACTIVE_CLINICAL_STATUSES or (condition.abatement_date_time and not statuses)
    return f"{name}病史" if is_inactive and not name.endswith("史") else name


def _get_medication_concept(medication_use: MedicationUse, resource_set: ResourceSet) -> CodeableConcept:
    """Return the first concept that names the drug of `medication_use`: its own, or that of the referenced resource."""
    reference = medication_use.medication_reference
    medication = resource_set.resolve_reference(reference.reference, medication_use)
    name = medication_use.medication_codeable_concept.get_display_text()
    return CodeableConcept(text=name or (medication.display_text if medication else "") or reference.display)


def _format_dosage(dosage: Dosage) -> str:
    """Return the text of `dosage`, or else its dose, route and frequency code."""
    doses = (item.dose_quantity for item in dosage.dose_and_rate)
    dose = next((dose.format_value() + dose.format_unit() for dose in doses if dose.value), "")
    timing = dosage.timing.code
    frequency_codes = (coding.code.lower() for coding in timing.coding if coding.system.endswith("GTSAbbreviation"))
    frequency = timing.text or next(frequency_codes, timing.get_display_text())
    return dosage.text or " ".join(filter(None, (dose, dosage.route.get_display_text(), frequency)))
