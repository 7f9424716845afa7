"""Dynamic alpha tuning as a LlamaIndex retriever."""

from dat_integrations.core.extras import requires_extra

with requires_extra("llama-index"):
    from dat_integrations.llama_index.instrumentation import DecisionEvent
    from dat_integrations.llama_index.judge import as_judge
    from dat_integrations.llama_index.retriever import DATRetriever

__all__ = ["DATRetriever", "DecisionEvent", "as_judge"]
