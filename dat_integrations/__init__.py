"""Hybrid retrieval that sets the weight of keyword and vector search anew for each query."""

from dat_integrations.core.alpha import dynamic_alpha
from dat_integrations.core.dat import DAT
from dat_integrations.core.decision import Decision
from dat_integrations.core.hit import Hit
from dat_integrations.core.judge import Judge
from dat_integrations.core.tokenize import tokenize

__all__ = ["DAT", "Decision", "Hit", "Judge", "dynamic_alpha", "tokenize"]
