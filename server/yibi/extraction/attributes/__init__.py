"""Rule-based parsers for the typed attributes of a fact: a test's result, a drug's dosage and a finding's side."""
