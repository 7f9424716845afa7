"""The one error for input that a user can correct. The command line prints it and exits 2."""

from dat_integrations.core.display import one_line


class InputError(ValueError):
    """Names the file, the line and the cause: `scores.csv, line 5: 'abc' is not a number`."""

    def __init__(self, cause: str, source: object = None, line: int | None = None) -> None:
        place = [] if source is None else [one_line(str(source), 500)]
        if line is not None:
            place.append(f"line {line}")
        cause = one_line(cause, 1000)
        super().__init__(f"{', '.join(place)}: {cause}" if place else cause)
