"""Dynamic alpha tuning as a LangChain retriever."""

from dat_integrations.core.extras import requires_extra

with requires_extra("langchain"):
    from dat_integrations.langchain.judge import as_judge
    from dat_integrations.langchain.retriever import DATRetriever

__all__ = ["DATRetriever", "as_judge"]
