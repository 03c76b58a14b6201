"""The run folder, which is the record of a run, and the sweep folder that holds many."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from filelock import FileLock, Timeout

from automata.automaton import Automaton
from automata.errors import InputError
from automata.loading import load, save
from shortcuts.config.settings import Settings
from shortcuts.records import Failure, Plan, Record, Result

Status = Literal["done", "failed", "running", "interrupted", "pending"]


class Run:
    """A trained or compiled model's folder."""

    def __init__(self, folder: str | Path, record: Record | None = None) -> None:
        """`record` stands in for the folder of a run that is planned but not begun."""
        self.folder = Path(folder)
        self.settings_file = self.folder / "settings.json"
        self.result_file = self.folder / "result.json"
        self.failure_file = self.folder / "failure.json"
        self.checkpoint_file = self.folder / "checkpoint.ckpt"
        self.progress_file = self.folder / "progress"
        if record is None and not self.settings_file.is_file():
            hint = "; name one of the folders in its runs/" if (self.folder / "runs").is_dir() else ""
            raise InputError(f"{self.folder} is not a trained or compiled model's folder{hint}")
        self.record = record or Record.read(self.settings_file)
        self.id, self.settings = self.record.id, self.record.settings

    @classmethod
    def create(cls, folder: str | Path, settings: Settings, automaton: Automaton) -> Self:
        """Write the settings and the automaton of a model that is not part of a sweep."""
        name = Path(folder).resolve().name
        run = cls(
            folder, Record(id=name, automaton=automaton.name, digest=automaton.digest, settings=settings)
        )
        run.begin(automaton)
        return run

    def begin(self, automaton: Automaton) -> None:
        save(automaton, self.folder / "automaton.json")
        self.record.write(self.settings_file)

        self.automaton = automaton

    @cached_property
    def automaton(self) -> Automaton:
        return load(self.folder / "automaton.json")

    def tidy(self) -> None:
        """Remove what only an unfinished run needs."""
        for path in (self.checkpoint_file, self.progress_file, *self.folder.glob(".partial-*")):
            path.unlink(missing_ok=True)

    def fail(self, cause: str, traceback: str = "") -> None:
        with suppress(OSError):  # a full disk; the sweep still prints the cause
            self.folder.mkdir(parents=True, exist_ok=True)
            Failure(cause=cause, traceback=traceback).write(self.failure_file)

    def note_progress(self, step: int) -> None:
        """Only progress bars read this, so it is written without the usual care."""
        with suppress(OSError):
            self.progress_file.write_text(str(step))

    def progress(self) -> int:
        try:
            return int(self.progress_file.read_text())
        except (OSError, ValueError):
            return 0

    def lock(self) -> FileLock:
        """Held while a process trains this run. The system frees it if that process dies."""
        return FileLock(self.folder / "lock", thread_local=False)

    @property
    def done(self) -> bool:
        return self.result_file.exists()

    def status(self) -> Status:
        if self.done:
            return "done"
        if not self.folder.exists():
            return "pending"
        try:
            with self.lock().acquire(blocking=False):
                pass
        except Timeout:
            return "running"
        except OSError:  # a folder we may only read
            pass
        return "done" if self.done else "failed" if self.failure_file.exists() else "interrupted"

    def result(self) -> Result | None:
        return Result.read(self.result_file) if self.done else None

    def failure(self) -> Failure | None:
        return Failure.read(self.failure_file) if self.failure_file.exists() and not self.done else None


@dataclass(frozen=True)
class SweepFolder:
    folder: Path
    plan: Plan
    runs: list[Run]  # the latest grid's, in its order, then any others that the folder holds


def read_sweep(folder: str | Path) -> SweepFolder:
    """Every run that a folder holds or still plans. The run folders alone are enough."""
    folder = Path(folder)
    begun = {path.parent.name: Run(path.parent) for path in sorted(folder.glob("runs/*/settings.json"))}
    if (folder / "sweep.json").exists():
        plan = Plan.read(folder / "sweep.json")
    elif begun:
        plan = Plan(name=folder.resolve().name, runs=[])
    else:
        raise InputError(f"{folder} holds no sweep; name the folder that `shortcuts sweep` wrote")
    planned = [begun.pop(x.id) if x.id in begun else Run(folder / "runs" / x.id, x) for x in plan.runs]
    return SweepFolder(folder, plan, planned + list(begun.values()))
