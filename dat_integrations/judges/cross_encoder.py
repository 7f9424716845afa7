"""A judge that runs on this machine and needs no key."""

import os
import threading
from collections.abc import Sequence
from functools import cached_property, partial
from importlib.util import find_spec
from typing import Any

from dat_integrations.core.extras import requires_extra
from dat_integrations.core.forks import PerProcess
from dat_integrations.core.judge import JudgeTimeoutError, judge_timeout
from dat_integrations.judges.excerpt import excerpt
from dat_integrations.judges.local_model import ENGLISH_JUDGE, encodable, fingerprint

_QUERY_CHARACTERS = 2000
_CHARACTERS_PER_TOKEN = 10
"""Generous: it only bounds the text that is tokenised."""


class CrossEncoderJudge(PerProcess):
    """Grades each passage as `5 * sigmoid(logit)` of a sentence-transformers cross-encoder.

    Args:
        model: A name on the Hugging Face hub, or a folder. It is loaded on first use.
        device: Such as `"cpu"` or `"cuda"`. By default the best one present.
        int8: Compute in 8-bit integers on a CPU with instructions for it (AVX-512 VNNI).
    """

    independent = True
    """A passage's grade does not depend on the others, so a cache can hold it alone."""

    def __init__(
        self,
        model: str | os.PathLike[str] = ENGLISH_JUDGE,
        *,
        device: str | None = None,
        int8: bool = True,
    ) -> None:
        if not isinstance(model, str | os.PathLike) or not os.fspath(model):
            raise TypeError(f"model must be a hub name or a folder, not {model!r:.60}")
        with requires_extra("local"):
            # Importing it takes seconds, which a run that needs no grade should not pay.
            if find_spec("sentence_transformers") is None:
                raise ModuleNotFoundError("No module named 'sentence_transformers'")
        self._name, self._device, self._int8 = os.fspath(model), device, int8
        self._model: Any = None
        super().__init__()

    def _reset(self) -> None:
        # The tokenizer is not safe to share, and one call already uses every core.
        self._lock = threading.Lock()

    @cached_property
    def key(self) -> str:
        """Identifies this judge in a cache."""
        return f"cross-encoder:{fingerprint(self._name)}{':int8' if self._int8 else ''}"

    def load(self) -> None:
        """Load the model now, downloading it if need be. Call it at start-up to fail early."""
        if self._model is None:
            with self._lock:
                if self._model is None:
                    self._model = self._loaded()

    def grade(self, query: str, passages: Sequence[str]) -> list[float]:
        """Return one grade from 0 to 5 for each passage."""
        self.load()
        # Under overload, work for a query that has given up would only make the next one late.
        if not self._lock.acquire(timeout=min(judge_timeout.get() or -1, threading.TIMEOUT_MAX)):
            raise JudgeTimeoutError("the cross-encoder was busy with other queries for too long")
        try:
            query = encodable(query[:_QUERY_CHARACTERS])
            pairs = [(query, self._fitted(query, passage)) for passage in passages]
            return [5 * float(chance) for chance in self._chances(pairs)] if pairs else []
        finally:
            self._lock.release()

    def _loaded(self) -> Any:
        from sentence_transformers import CrossEncoder

        from dat_integrations.judges import int8

        model = CrossEncoder(self._name, device=self._device)
        kinds = model.config.architectures or []
        if model.num_labels != 1 or any(kind.endswith(("Model", "MaskedLM")) for kind in kinds):
            raise ValueError(
                f"{self._name} is not a cross-encoder that gives one relevance score, "
                f"such as {ENGLISH_JUDGE}"
            )
        if self._int8 and model.device.type == "cpu" and int8.is_fast_here():
            int8.quantise(model)
        return model

    def _chances(self, pairs: list[tuple[str, str]]) -> Any:
        import torch

        logits = self._model.predict(
            pairs,
            # On a CPU, padding to a batch's longest passage costs more than batching saves.
            batch_size=1 if self._model.device.type == "cpu" else 32,
            activation_fn=torch.nn.Identity(),
            convert_to_tensor=True,
            show_progress_bar=False,
        )
        return logits.cpu().double().sigmoid()

    def _fitted(self, query: str, passage: str) -> str:
        """The model would cut a long passage at its end, wherever the answer is."""
        window = self._model.max_seq_length
        passage = encodable(excerpt(query, passage, window * _CHARACTERS_PER_TOKEN))
        if len(query.encode()) + len(passage.encode()) < window:
            return passage
        tokens = self._model.tokenizer([query, passage], verbose=False)["input_ids"]
        room = max(window - len(tokens[0]), window // 2)
        if len(tokens[1]) <= room:
            return passage
        return excerpt(query, passage, len(passage) * room // len(tokens[1]))

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(CrossEncoderJudge, device=self._device, int8=self._int8), (self._name,)

    def __repr__(self) -> str:
        return f"CrossEncoderJudge({self._name!r})"
