"""The `yibi demo` command."""

import webbrowser
from typing import Annotated

import typer

from yibi.core.auth_tokens import get_or_create_token
from yibi.core.data_directory import DataDirectory
from yibi.core.progress import show_progress_bar

app = typer.Typer()


@app.command("demo")
def run_demo(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="The loopback port to listen on.")] = 8766,
    open_browser: Annotated[bool, typer.Option("--open/--no-open", help="Open the page in a browser.")] = True,
) -> None:
    """Serve an example EHR page that embeds Yibi.

    Suggestions come from the bundled example notes, never from imported notes.
    """
    from yibi.core.settings import ServerSettings
    from yibi.core.sockets import check_bindable
    from yibi.startup import create_service
    from yibi.web.app import WebApplication
    from yibi.web.demo import create_demo_blueprint
    from yibi.web.lifecycle import run_server

    data_directory = DataDirectory(DataDirectory.from_environment().ensure_path("demo"))
    settings = ServerSettings(port=port)
    check_bindable(settings)
    application = WebApplication(create_service(data_directory, show_progress_bar), settings)
    application.app.register_blueprint(create_demo_blueprint(get_or_create_token(data_directory, "writer")))

    def on_ready(url: str) -> None:
        print(f"The example EHR is at {url}/demo/ (press Ctrl+C to stop)", flush=True)
        if open_browser:
            webbrowser.open(f"{url}/demo/")

    run_server(lambda: application, on_ready)
