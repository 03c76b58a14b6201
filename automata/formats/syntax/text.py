"""A user's file as text, and complaints that name it."""

import errno
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from automata.errors import InputError, LimitError, MissingFileError, UnreadableFileError
from automata.formats.syntax.messages import at_line

MAX_BYTES = 1_000_000_000


@contextmanager
def about(source: object) -> Iterator[None]:
    """Put the source's name in front of any complaint about it."""
    try:
        yield
    except UnreadableFileError:
        raise  # It names the file already.
    except InputError as error:
        kind = LimitError if isinstance(error, LimitError) else InputError
        raise kind(f"{source}{', ' if str(error).startswith('line ') else ': '}{error}") from None
    except RecursionError:
        raise LimitError(f"{source}: it is nested too deeply to be read") from None


@contextmanager
def collector_paused() -> Iterator[None]:
    """Parsing makes millions of lists and no cycles; searching them for cycles would double its time."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


def check_file(path: Path) -> None:
    """Refuse a file that is missing, unreadable or past the limit."""
    try:
        if not path.exists():
            raise FileNotFoundError
        if not path.is_fifo():  # Opening a pipe and closing it would end its writer.
            path.open("rb").close()
    except FileNotFoundError:
        raise MissingFileError(errno.ENOENT, "no such file", str(path)) from None
    except OSError as error:
        raise UnreadableFileError(error.errno, error.strerror, str(path)) from None
    if path.stat().st_size > MAX_BYTES:
        raise LimitError(f"it is larger than the limit of {MAX_BYTES // 10**6:,} MB")


def read_text(path: Path) -> str:
    """UTF-8, with or without a byte-order mark, and with every line ending in a line feed."""
    check_file(path)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise at_line(line, "its encoding is not UTF-8; save it again as UTF-8 text") from None
    if "\0" in text:
        raise InputError("it holds zero bytes, so it is binary or UTF-16; save it as UTF-8 text")
    if text.startswith("version https://git-lfs"):
        raise InputError("it is a Git LFS pointer, not the file itself; run `git lfs pull` in its repository")
    if not text or text.isspace():
        raise InputError("it is empty")
    return text
