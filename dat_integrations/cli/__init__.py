"""The `dat` command."""

from dat_integrations.cli.main import main

__all__ = ["main"]
