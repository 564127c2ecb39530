"""The fields that Yibi reads from the FHIR R4 resources of a patient's record."""

from functools import cached_property
from typing import Annotated

from pydantic import Field

from yibi.fhir.models import (
    Attachment,
    CodeableConcept,
    Coding,
    DomainResource,
    Element,
    Identifier,
    JsonObject,
    Reference,
)
from yibi.fhir.quantities import Quantity, Range, Ratio
from yibi.patient.models import MAX_NAME_LENGTH

# An ID, a time or a media type. Its length is limited because it is read once for each resource that depends on it.
type ShortText = Annotated[str, Field(max_length=MAX_NAME_LENGTH)]


class SubjectReference(Reference):
    identifier: Identifier = Identifier()


class Period(Element):
    start: ShortText = ""
    end: ShortText = ""


class ClinicalResource(DomainResource):
    """The fields that have the same type in every resource of a record."""

    id: ShortText = ""
    subject: SubjectReference = SubjectReference()
    patient: SubjectReference = SubjectReference()
    modifier_extension: tuple[JsonObject, ...] = ()
    code: CodeableConcept = CodeableConcept()

    @cached_property
    def display_text(self) -> str:
        """Return the display text of `code`. It is cached because any number of orders may refer to one Medication."""
        return self.code.get_display_text()[:MAX_NAME_LENGTH]


class PatientLink(Element):
    other: Reference = Reference()
    type: str = ""


class PatientResource(ClinicalResource):
    identifier: tuple[Identifier, ...] = ()
    gender: str = ""
    birth_date: str = ""
    link: tuple[PatientLink, ...] = ()


class TimedResource(ClinicalResource):
    """An Observation or a DiagnosticReport."""

    effective_date_time: ShortText = ""
    effective_instant: ShortText = ""
    effective_period: Period = Period()
    issued: ShortText = ""

    @property
    def effective_time(self) -> str:
        """Return the time that the result describes, or else the time of its release, or else an empty string."""
        period = self.effective_period
        return self.effective_date_time or self.effective_instant or period.end or period.start or self.issued


class ReferenceRange(Range):
    type: CodeableConcept = CodeableConcept()
    text: str = ""


class ObservationResult(Element):
    """The code and value of an observation or of one of its components."""

    code: CodeableConcept = CodeableConcept()
    value_quantity: Quantity = Quantity()
    value_range: Range = Range()
    value_ratio: Ratio = Ratio()
    value_codeable_concept: CodeableConcept = CodeableConcept()
    value_string: str = ""
    value_integer: str = ""
    value_boolean: bool | None = None
    interpretation: tuple[CodeableConcept, ...] = ()
    reference_range: tuple[ReferenceRange, ...] = ()


class ObservationResource(TimedResource, ObservationResult):
    focus: tuple[Reference, ...] = ()
    component: tuple[ObservationResult, ...] = ()


class DiagnosticReport(TimedResource):
    conclusion: str = ""
    conclusion_code: tuple[CodeableConcept, ...] = ()
    presented_form: tuple[Attachment, ...] = ()


class VerifiableResource(ClinicalResource):
    clinical_status: CodeableConcept = CodeableConcept()
    verification_status: CodeableConcept = CodeableConcept()


class Condition(VerifiableResource):
    abatement_date_time: str = ""


class Reaction(Element):
    substance: CodeableConcept = CodeableConcept()


class AllergyIntolerance(VerifiableResource):
    reaction: tuple[Reaction, ...] = ()


class DoseAndRate(Element):
    dose_quantity: Quantity = Quantity()


class Timing(Element):
    code: CodeableConcept = CodeableConcept()


class Dosage(Element):
    text: str = ""
    dose_and_rate: tuple[DoseAndRate, ...] = ()
    route: CodeableConcept = CodeableConcept()
    timing: Timing = Timing()


class MedicationUse(ClinicalResource):
    """A MedicationRequest or a MedicationStatement."""

    intent: str = ""
    do_not_perform: bool = False
    medication_codeable_concept: CodeableConcept = CodeableConcept()
    medication_reference: Reference = Reference()
    dosage_instruction: tuple[Dosage, ...] = ()
    dosage: tuple[Dosage, ...] = ()


class ProcedureResource(ClinicalResource):
    performed_date_time: str = ""
    performed_period: Period = Period()


class Encounter(ClinicalResource):
    encounter_class: Coding = Field(default=Coding(), alias="class")
    period: Period = Period()
    part_of: Reference = Reference()


class DocumentReference(ClinicalResource):
    type: CodeableConcept = CodeableConcept()
    date: ShortText = ""
    description: str = ""


class Binary(ClinicalResource, Attachment):
    content_type: ShortText = ""


class Issue(Element):
    severity: str = ""
    code: str = ""


class OperationOutcome(ClinicalResource):
    issue: tuple[Issue, ...] = ()


MODELS_BY_RESOURCE_TYPE: dict[str, type[ClinicalResource]] = {
    "AllergyIntolerance": AllergyIntolerance,
    "Binary": Binary,
    "Condition": Condition,
    "DiagnosticReport": DiagnosticReport,
    "DocumentReference": DocumentReference,
    "Encounter": Encounter,
    "Medication": ClinicalResource,
    "MedicationRequest": MedicationUse,
    "MedicationStatement": MedicationUse,
    "Observation": ObservationResource,
    "OperationOutcome": OperationOutcome,
    "Patient": PatientResource,
    "Procedure": ProcedureResource,
}
