"""The HTTP server, the Flask application, and the admin and demo pages."""
