"""The files that pin a fit: a frozen partition, the task that names it, and a weight set."""

import json
from collections.abc import Mapping
from math import fsum, tanh
from pathlib import Path
from typing import Literal, Self, TypeVar

import cattrs
from attrs import evolve, frozen

from skillgauge.files.canonical import canonical, parse_strictly, sha256
from skillgauge.files.records import to_json_value
from skillgauge.files.text import MIB, decode, read_bytes
from skillgauge.kernel import InputError
from skillgauge.kernel.codec import from_json_value, reasons
from skillgauge.production.shadow.labels import Label

T = TypeVar("T")
Side = Literal["train", "heldout"]

_MAX_BYTES = 256 * MIB


def _read(path: Path, record_type: type[T]) -> T:
    invalid = f"{path} is not a valid {record_type.__name__.removeprefix('Training')} file"
    try:
        text = decode(read_bytes(path, _MAX_BYTES), path)
        return from_json_value(parse_strictly(text), record_type)
    except cattrs.BaseValidationError as error:
        raise InputError(f"{invalid}: {reasons(error, '$')[0]}.") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{invalid}: {error}.") from error


def digest_of(record: object) -> str:
    """The digest of the record's canonical JSON, so layout and line ends do not matter."""
    return sha256(canonical(to_json_value(record)))


@frozen(kw_only=True)
class Member:
    episode: str
    input_digest: str
    label: Label
    group: str
    partition: Side
    exposed: bool
    sampling: str | None


@frozen(kw_only=True)
class Partition:
    format: Literal["skillgauge.shadow-partition/v1"] = "skillgauge.shadow-partition/v1"
    subject: str
    seed: int
    snapshot_digest: str
    members: tuple[Member, ...]

    def side(self, side: Side) -> list[Member]:
        return [member for member in self.members if member.partition == side]


@frozen(kw_only=True)
class TrainingTask:
    kind: Literal["relevance"] = "relevance"
    partition: Literal["all", "train", "heldout"]
    partition_file: str = "partition.json"
    """The partition file's path, relative to the task's own file."""
    partition_digest: str | None = None
    snapshot_digest: str | None = None


def pinned_partition(path: Path) -> Partition:
    """The partition that a task pins for training, if it is still what was frozen."""
    task = _read(path, TrainingTask)
    way_out = "Use the task.json that `skillgauge shadow partition` writes."
    if task.partition != "train":
        raise InputError(
            f"{path}: the partition is {task.partition!r}, but only 'train' may be fitted on, or "
            f"no episode would be left to judge the fit. {way_out}"
        )
    if not (task.partition_digest and task.snapshot_digest):
        missing = "snapshot_digest" if task.partition_digest else "partition_digest"
        raise InputError(f"{path}: there is no {missing}, so nothing is frozen. {way_out}")
    file = path.parent / task.partition_file
    partition = _read(file, Partition)
    pinned = (task.partition_digest.lower(), task.snapshot_digest.lower())
    if (digest_of(partition), partition.snapshot_digest) != pinned:
        raise InputError(
            f"{file} does not have the digests that {path} pins. Restore both, or freeze a new "
            "partition."
        )
    return partition


@frozen
class Band:
    lower: float
    upper: float


@frozen(kw_only=True)
class WeightSet:
    format: Literal["skillgauge.shadow-weight-set/v1"] = "skillgauge.shadow-weight-set/v1"
    subject: str
    catalogue_version: str
    partition_digest: str
    row_digest: str
    c_fp: float
    c_fn: float
    weights: Mapping[str, float]
    bias: float
    threshold: float
    uncertain_band: Band
    fitted_at: str
    weight_set_version: str = ""

    @classmethod
    def load(cls, path: Path) -> Self:
        weights = _read(path, cls)
        if weights != weights.versioned():
            raise InputError(f"{path} has changed since it was fitted. Restore it, or train again.")
        return weights

    def versioned(self) -> Self:
        """This set with its version.

        The same rows and costs give the same version, whenever they are fitted.
        """
        content = to_json_value(self)
        del content["weight_set_version"], content["fitted_at"]
        return evolve(self, weight_set_version=sha256(canonical(content)))

    def probability(self, features: Mapping[str, float]) -> float:
        terms = (weight * features.get(name, 0.0) for name, weight in self.weights.items())
        # The logistic function, in a form that cannot overflow.
        return (1 + tanh((self.bias + fsum(terms)) / 2)) / 2


class NewFolder:
    """A new folder for evidence, which is never overwritten."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.checksums: dict[str, str] = {}
        try:
            path.mkdir(parents=True)
        except FileExistsError:
            raise InputError(f"--out {path} exists already. Name a new folder.") from None
        except OSError as error:
            raise InputError(f"--out {path} cannot be made: {error.strerror}.") from error

    def write(self, name: str, text: str) -> None:
        content = text.encode()
        try:
            (self._path / name).write_bytes(content)
        except OSError as error:
            raise InputError(
                f"{self._path / name} cannot be written: {error.strerror}. Name another folder."
            ) from error
        self.checksums[name] = sha256(content)

    def write_json(self, name: str, record: object) -> None:
        self.write(name, json.dumps(to_json_value(record), indent=1, allow_nan=False) + "\n")
