"""The example EHR page of `yibi demo`."""

from pathlib import Path

from flask import Blueprint, redirect


def create_demo_blueprint(token: str) -> Blueprint:
    """Return a blueprint that serves the demo page at /demo/.

    It publishes `token` without authentication, so register it only on a server that has just the example notes.
    """
    blueprint = Blueprint("demo", __name__, static_folder=Path(__file__).with_name("static"), static_url_path="/demo")
    blueprint.add_url_rule("/", "root", lambda: redirect("/demo/"))
    blueprint.add_url_rule("/demo/", "index", lambda: blueprint.send_static_file("index.html"))
    blueprint.add_url_rule("/demo/config.json", "config", lambda: {"token": token})
    return blueprint
