"""Saves the solver's state to disk, so that a killed fit can resume."""

import hashlib
import json
import time
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from trisim.core.errors import InputError, writing
from trisim.similarity.engine.simd import zeros
from trisim.similarity.engine.solvers import Solver, State

FORMAT = 4
SECONDS_BETWEEN_SAVES = 2  # Saving after every quick step would slow the fit down.


class Checkpoint:
    """A fit's checkpoint file. It replaces another fit's checkpoint, but no other kind of file."""

    def __init__(self, path: str | Path, solver: Solver) -> None:
        self.path, self.engine = Path(path), solver.engine
        # The name is fixed, so that killed writes leave at most one partial file.
        self.partial = self.path.with_name(f"{self.path.name}.partial")
        settings = FORMAT, solver.roles, solver.p, type(solver).__name__
        digest = hashlib.sha256(repr(settings).encode())
        for array in self.engine.index.codes:
            digest.update(np.ascontiguousarray(array).data)
        self.fingerprint, self.saved_at = digest.hexdigest(), time.monotonic()

    def load(self, start: State) -> State:
        """Return the saved state, reusing the arrays of `start`, or `start` if none was saved."""
        if not self.path.exists():
            return start
        try:
            with np.load(self.path) as file:
                facts = json.loads(str(file["trisim_checkpoint"]))
                if facts.pop("fingerprint") != self.fingerprint:
                    return start
                stored = []
                for number, largest in enumerate(facts.pop("stored")):
                    like, diagonal = start.stored[number % 2], file[f"diagonal{number}"]
                    shape, dtype = like.stripes.shape, self.engine.dtype
                    stripes = like.stripes if number < 2 else zeros(dtype, *shape)
                    stripes[:] = file[f"stripes{number}"]
                    stored.append(like.updated(self.engine, stripes, diagonal, largest))
                facts |= {"changes": tuple(facts["changes"]), "direction": file["direction"]}
                return State(tuple(stored), **facts)
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{self.path} is not a readable trisim checkpoint. Move or delete it."
            ) from error

    def save(self, state: State) -> None:
        if time.monotonic() - self.saved_at < SECONDS_BETWEEN_SAVES:
            return
        facts = state._asdict() | {"fingerprint": self.fingerprint}
        facts["stored"] = [matrix.largest for matrix in state.stored]
        arrays: dict[str, Any] = {"direction": facts.pop("direction")}
        for number, matrix in enumerate(state.stored):
            arrays |= {f"stripes{number}": matrix.stripes, f"diagonal{number}": matrix.diagonal}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with writing(self.path), self.partial.open("wb") as file:
            np.savez(file, trisim_checkpoint=json.dumps(facts), **arrays)
        self.partial.replace(self.path)
        self.saved_at = time.monotonic()

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        self.partial.unlink(missing_ok=True)
