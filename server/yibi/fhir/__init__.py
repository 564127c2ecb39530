"""The FHIR R4 model that API requests and imports share."""
