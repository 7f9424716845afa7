"""Find the best alpha for your own retriever, and whether its judge pays."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dat_integrations.tuning.api import evaluate, tune, tune_without_labels
    from dat_integrations.tuning.evaluation.report import EvaluationReport
    from dat_integrations.tuning.labelled.report import TuningReport
    from dat_integrations.tuning.unlabelled.check_report import CheckReport, read_check
    from dat_integrations.tuning.unlabelled.report import UnlabelledReport

__all__ = [
    "CheckReport",
    "EvaluationReport",
    "TuningReport",
    "UnlabelledReport",
    "evaluate",
    "read_check",
    "tune",
    "tune_without_labels",
]

_MODULES = {
    "CheckReport": "unlabelled.check_report",
    "EvaluationReport": "evaluation.report",
    "TuningReport": "labelled.report",
    "UnlabelledReport": "unlabelled.report",
    "evaluate": "api",
    "read_check": "unlabelled.check_report",
    "tune": "api",
    "tune_without_labels": "api",
}

# Imported on first use, since `dat --help` reads this package's constants and must not load numpy.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
