"""The methods that an evaluation compares. Free of numpy, so that `dat --help` can list them."""

from collections.abc import Iterable

from dat_integrations.core.errors import InputError

DEFAULT_METHODS = ("sparse", "dense", "rrf", "fixed", "best_fixed", "dat", "dat_tuned", "oracle")
METHODS = (*DEFAULT_METHODS[:-1], "cascade", "rerank", "oracle")
JUDGED_METHODS = ("dat", "dat_tuned", "cascade", "rerank")

REPORTED_METRICS = ("p@1", "mrr@20", "ndcg@10")
DEFAULT_METRIC = "mrr@20"
"""It credits a better first hit, and also charges for what an extreme alpha loses below it."""

MAX_CONCURRENCY = 64


def chosen_methods(names: str | Iterable[str]) -> list[str]:
    """Check names, given as a list or separated by commas, and put them in the table's order."""
    listed = names.split(",") if isinstance(names, str) else names
    wanted = {str(name).strip().lower().replace("-", "_") for name in listed} - {""}
    if unknown := wanted.difference(METHODS):
        raise InputError(f"{min(unknown)!r} is not a method. Choose from {', '.join(METHODS)}")
    if not wanted:
        raise InputError(f"no method is named. Choose from {', '.join(METHODS)}")
    return [name for name in METHODS if name in wanted]
