"""The patient record that is sent with each request."""
