"""The solver's state on disk, so that a killed fit resumes where it was."""

import hashlib
import json
import time
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from trisim.core.errors import InputError, writing
from trisim.similarity.engine.equations import Equations, Stored
from trisim.similarity.engine.schedules import State, Stride

FORMAT = 3
SECONDS_BETWEEN_SAVES = 2  # so that quick steps are not slowed by the disk


class Checkpoint:
    """One fit's file. A checkpoint of another fit is overwritten; any other file is refused."""

    def __init__(self, path: str | Path, equations: Equations, schedule: str) -> None:
        self.path, self.engine = Path(path), equations.engine
        self.partial = self.path.with_name(f"{self.path.name}.partial")
        digest = hashlib.sha256(repr((FORMAT, equations.roles, equations.p, schedule)).encode())
        for array in self.engine.index.codes:
            digest.update(np.ascontiguousarray(array).data)
        self.fingerprint, self.saved_at = digest.hexdigest(), time.monotonic()

    def load(self) -> State | None:
        if not self.path.exists():
            return None
        try:
            with np.load(self.path) as file:
                facts = json.loads(str(file["trisim_checkpoint"]))
                if facts["fingerprint"] != self.fingerprint:
                    return None
                stored = []
                for index, largest in enumerate(facts["largest"]):
                    saved = file[f"matrix{index}"]
                    matrix = self.engine.zeros(*saved.shape)
                    matrix[:] = saved
                    stored.append(Stored.of(self.engine, matrix, file[f"own{index}"], largest))
                stride = Stride(facts["stride"], facts["changed_at"], file["direction"])
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{self.path} is not a readable trisim checkpoint. Move or delete it."
            ) from error
        return State(tuple(stored), facts["x_mean"], stride, tuple(facts["changes"]))

    def save(self, state: State) -> None:
        if time.monotonic() - self.saved_at < SECONDS_BETWEEN_SAVES:
            return
        facts = {
            "fingerprint": self.fingerprint,
            "largest": [stored.largest for stored in state.stored],
            "x_mean": state.x_mean,
            "stride": state.stride.length,
            "changed_at": state.stride.changed_at,
            "changes": state.changes,
        }
        arrays: dict[str, Any] = {"trisim_checkpoint": np.array(json.dumps(facts))}
        arrays["direction"] = state.stride.direction
        for index, stored in enumerate(state.stored):
            arrays |= {f"matrix{index}": stored.matrix, f"own{index}": stored.own}
        # One fixed name, so that interrupted writes leave at most one partial file.
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with writing(self.path), self.partial.open("wb") as file:
            np.savez(file, **arrays)
        self.partial.replace(self.path)
        self.saved_at = time.monotonic()

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        self.partial.unlink(missing_ok=True)
