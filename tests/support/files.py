"""File search and TLS certificates for tests."""

import subprocess


def find_files_containing(directory, text):
    """Return the files under `directory` that contain `text` in UTF-8."""
    return [path for path in directory.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def create_certificate(directory):
    """Write a self-signed certificate for 127.0.0.1 to `directory`, and return `(certificate_path, key_path)`."""
    certificate_path, key_path = directory / "certificate.pem", directory / "key.pem"
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -days 2 -subj /CN=yibi"
    options = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate_path, "-keyout", key_path]
    subprocess.run([*command.split(), *options], check=True, capture_output=True)
    return certificate_path, key_path
