"""Inference for entities, assertions and relations, and the feature encoding that training shares."""
