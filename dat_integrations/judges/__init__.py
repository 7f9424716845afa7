"""Judges."""

from dat_integrations.judges.chat import ChatJudge

__all__ = ["ChatJudge"]
