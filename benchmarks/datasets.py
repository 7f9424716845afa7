"""The public sets that the benchmarks read from the folder named by DAT_DATA."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from dat_integrations.judges import local_model


class PublicSet(NamedTuple):
    name: str
    place: str
    multilingual: bool = False

    @property
    def path(self) -> Path:
        path = Path(os.environ.get("DAT_DATA", "")) / self.place
        if not path.exists():
            sys.exit(f"{path} is missing. Set DAT_DATA to the folder that holds {self.place}.")
        return path

    @property
    def embedder(self) -> str:
        if self.multilingual:
            return local_model.MULTILINGUAL_EMBEDDER
        return local_model.ENGLISH_EMBEDDER

    @property
    def judge(self) -> str:
        return local_model.MULTILINGUAL_JUDGE if self.multilingual else local_model.ENGLISH_JUDGE


SQUAD = PublicSet("SQuAD", "squad/dev-v1.1.json")
DRCD = PublicSet("DRCD", "drcd/DRCD_dev.json", multilingual=True)
SCIFACT = PublicSet("SciFact", "scifact")
