"""Judges: a chat model, a local cross-encoder, and a cache around any of them."""

from dat_integrations.judges.cache import CachedJudge
from dat_integrations.judges.chat import ChatJudge, Reply
from dat_integrations.judges.cross_encoder import CrossEncoderJudge
from dat_integrations.judges.openai import OpenAIJudge
from dat_integrations.judges.rubric import RUBRIC

__all__ = ["RUBRIC", "CachedJudge", "ChatJudge", "CrossEncoderJudge", "OpenAIJudge", "Reply"]
