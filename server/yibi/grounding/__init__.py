"""Decides which clauses may be proposed for this patient."""
