"""Implementations of `CandidateSource`. They are registered in `yibi.service.create_candidate_sources`."""
