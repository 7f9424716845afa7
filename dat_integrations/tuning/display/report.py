"""What the reports of a run have in common."""

import copy
from abc import ABC, abstractmethod
from typing import Any

from dat_integrations.tuning.display.layout import Block, as_html, as_text


class Report(ABC):
    """Prints as tables, shows as tables and a plot in a notebook, and has `to_dict()`."""

    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data

    @property
    def best_alpha(self) -> float:
        """The fixed alpha that does best on all of the queries."""
        return float(self._data["best_alpha"])

    @property
    def queries(self) -> int:
        """How many queries the means are over."""
        return int(self._data["queries"])

    @property
    def warnings(self) -> list[str]:
        return list(self._data["warnings"])

    def to_dict(self) -> dict[str, Any]:
        """Everything in the report, as `--json` prints it."""
        return copy.deepcopy(self._data)

    def __str__(self) -> str:
        return as_text(self._blocks(self._warning_blocks()))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return as_html(self._blocks(self._warning_blocks()))

    def _without_warnings(self) -> str:
        """For the commands, which send the warnings to standard error."""
        return as_text(self._blocks([]))

    def _warning_blocks(self) -> list[Block]:
        return [f"Warning: {warning}" for warning in self.warnings]

    @abstractmethod
    def _blocks(self, warnings: list[Block]) -> list[Block]:
        """The whole report, with `warnings` in their place."""
