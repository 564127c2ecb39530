"""The admin page. Its static files are public, and its API requires the admin token."""

from pathlib import Path

from flask import Blueprint, Response, redirect

from yibi.web.admin.routes import create_admin_blueprint
from yibi.web.app import WebApplication
from yibi.web.auth import TokenAuthenticator
from yibi.web.limits import MAX_UPLOAD_BYTES

_CONTENT_SECURITY_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"


def register_admin_page(application: WebApplication) -> None:
    """Add the admin page to `application` at /admin/, and its API at /admin/api."""
    authenticator = TokenAuthenticator(application.service.data_directory, "admin")
    application.body_size_policy.add_limit(authenticator, MAX_UPLOAD_BYTES)

    api_blueprint = create_admin_blueprint(application)
    api_blueprint.before_request(authenticator.require_token)
    blueprint = Blueprint("admin", __name__, static_folder=Path(__file__).with_name("static"), static_url_path="/admin")
    blueprint.add_url_rule("/", "root", lambda: redirect("admin/"))
    blueprint.add_url_rule("/admin/", "index", lambda: blueprint.send_static_file("index.html"))
    blueprint.after_request(_add_content_security_policy)
    blueprint.register_blueprint(api_blueprint, url_prefix="/admin/api")
    application.app.register_blueprint(blueprint)


def _add_content_security_policy(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _CONTENT_SECURITY_POLICY
    return response
