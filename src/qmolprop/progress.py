"""Progress of long work. Library code reports it here; it is drawn only inside `show()`."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_display: ContextVar[Progress | None] = ContextVar("display", default=None)


@contextmanager
def show() -> Iterator[None]:
    """Draw progress bars on standard error, if it is a terminal, for the work inside."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TextColumn

    console = Console(stderr=True)
    _, *columns = Progress.get_default_columns()
    with Progress(
        TextColumn("{task.description}", markup=False),
        *columns,
        MofNCompleteColumn(),
        TextColumn("{task.fields[note]}", markup=False),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not (console.is_terminal or console.is_jupyter),
    ) as display:
        token = _display.set(display)
        try:
            yield
        finally:
            _display.reset(token)


@contextmanager
def task(description: str, total: int | None) -> Iterator[Callable[..., None]]:
    """Open a bar and yield `advance(steps=1, note="")`, which moves it."""
    display = _display.get()
    if display is None:
        yield lambda steps=1, note="": None
        return
    bar = display.add_task(description, total=total, note="")
    try:
        yield lambda steps=1, note="": display.update(bar, advance=steps, note=note)
    finally:
        display.remove_task(bar)


def track[T](items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, moving a bar after each."""
    with task(description, len(items) if isinstance(items, Sized) else total) as advance:
        for item in items:
            yield item
            advance()
