"""Progress reporting for long-running jobs, to the terminal or the admin page."""

from collections.abc import Iterable, Sequence
from typing import Protocol


class ProgressReporter(Protocol):
    """A callable that wraps `steps` in an iterable that reports progress under `description`."""

    def __call__[Step](self, steps: Sequence[Step], description: str, /) -> Iterable[Step]: ...


def ignore_progress[Step](steps: Sequence[Step], description: str) -> Iterable[Step]:
    """Return `steps` unchanged, without reporting progress."""
    return steps


def show_progress_bar[Step](steps: Sequence[Step], description: str) -> Iterable[Step]:
    """Iterate over `steps` while showing a progress bar labelled `description` on standard error."""
    from rich.console import Console
    from rich.progress import track

    return track(steps, description, console=Console(stderr=True))
