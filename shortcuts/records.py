"""What a run folder's JSON files hold."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from automata.errors import InputError
from automata.files import write_text
from shortcuts.config.options import Report
from shortcuts.config.settings import Settings

FORMAT = 1
FRONTIER_ACCURACY = 0.95


class Stored(BaseModel):
    """A JSON file with a format version."""

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT

    @classmethod
    def read(cls, path: Path) -> Self:
        content = path.read_bytes()
        try:
            version = Stored.model_validate_json(content).format
            if version > FORMAT:
                raise InputError(f"{path} has format {version}, from a later release; upgrade to open it")
            return cls.model_validate_json(content)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise InputError(f"{path} is damaged: {place} {first['msg']}") from None

    def write(self, path: Path) -> None:
        write_text(path, self.model_dump_json() + "\n")


class Record(Stored):
    """`settings.json`: what a run is."""

    id: str
    automaton: str  # the name to show
    digest: str  # of the automaton's table
    task: str = ""  # a hash of all that the settings only point to: table, label, legal moves, files
    settings: Settings
    notes: tuple[str, ...] = ()  # warnings about the automaton and the task


class Quotient(BaseModel):
    """Accuracy when states are only told apart up to a term of the derived series."""

    name: str
    classes: int
    token_accuracy: float
    last_accuracy: float
    chance: float


class Scores(BaseModel):
    """A model's figures on one set of words. None stands where nothing was scored."""

    length: int
    words: int
    input: str  # the distribution, in words
    loss: float  # nats per scored position
    token_accuracy: float
    last_accuracy: float | None
    sequence_accuracy: float
    worst_accuracy: float  # of the worst position
    chance: float  # the best constant guess per position, averaged
    last_chance: float | None
    frontier: int  # the longest prefix whose every position reaches FRONTIER_ACCURACY
    position_accuracy: list[float | None]
    position_chance: list[float | None]
    entropy: float | None = None  # next-symbol runs: the source's exact entropy, nats per symbol
    source_loss: float | None = None  # next-symbol runs: the source's own loss on these very words
    quotients: list[Quotient] = []
    metrics: dict[str, float | None] = {}  # those that `eval.metrics` names


class Point(BaseModel):
    """One validation, at the length being trained."""

    step: int
    length: int
    train_loss: float
    loss: float
    token_accuracy: float
    last_accuracy: float | None
    sequence_accuracy: float
    worst_accuracy: float
    frontier: int | None = None
    source_loss: float | None = None  # next-symbol runs: the source's own loss on these very words
    metrics: dict[str, float | None] = {}  # those that `eval.metrics` names
    sets: dict[str, dict[str, float | None]] = {}  # the loss, accuracies and metrics of each tracked set
    quotients: list[Quotient] = []  # if they are tracked


class Result(Stored):
    """`result.json`. A run is done when it exists."""

    steps: int
    stopped_early: bool
    trained_length: int  # less than data.length if a curriculum did not get there
    seconds: float  # of training; a stack's time is split among its members
    parameters: int
    device: str
    versions: dict[str, str]
    test: Scores
    sets: dict[str, Scores]
    curve: list[Point]
    continued_from: int | None = None  # the step at which it took over from a run with another budget
    engine: str = "torch"


class Failure(Stored):
    """`failure.json`: why the last attempt ended. The next sweep tries again."""

    cause: str
    traceback: str = ""


class Plan(Stored):
    """`sweep.json`: the latest grid that was started in a folder."""

    name: str
    report: Report = Report()
    runs: list[Record]

    def write(self, path: Path) -> None:
        short = self.model_dump_json(exclude_defaults=True)
        write_text(path, f'{{"format":{self.format},{short[1:]}\n')
