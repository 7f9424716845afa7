"""The tuner's words, limits and thresholds, which the browser page is given too."""

from typing import Any

RULES: dict[str, Any] = {
    "steps": 21,
    "metric": "mrr",
    "rrf_ks": [1, 2, 5, 10, 20, 40, 60, 100, 200],
    "rrf_default_k": 60,
    "folds": 5,
    # Means closer than this are equally good: they differ by the order of a sum alone.
    "tolerance": 1e-12,
    # A curve is flat when its lowest value is within this share of its highest.
    "flat_share": 0.02,
    "few_queries": 50,
    # With fewer differing queries, even a clean sweep happens by chance over one time in twenty.
    "fewest_differing": 6,
    # A sign test's z, low enough for three queries out of three to raise the warning.
    "reversed_z": 1.7,
    "limits": {
        "bytes": 1_000_000_000,
        "lines": 10_000_000,
        "line_characters": 5_000_000,
        "rows_per_query": 8_000_000,
        "lines_above_header": 50,
        "steps": 1_001,
        "queries_times_steps": 110_000_000,
        "cutoff": 1_000_000,
        "score": 1e300,
        "label": 1_000_000,
    },
    "separators": ["\t", ",", ";", "|"],
    # A header is compared in lower case, by its letters and digits alone; also without what is in
    # brackets, and a score or label also without `filler_words` at either end. Of several that fit
    # one role the earliest group wins; within a group it is ambiguous. Ids come before texts,
    # because two queries can share a text.
    "columns": {
        "query": [
            ["queryid", "qid", "questionid", "topicid", "queryno", "querynumber"],
            ["query", "queries", "question", "querytext", "questiontext", "searchquery"],
            ["userquery", "userquestion"],
            ["q", "topic", "search", "searchterm"],
        ],
        "doc": [
            ["chunkid", "passageid", "nodeid", "pid"],
            ["docid", "documentid", "docno", "corpusid", "did"],
            ["doc", "document", "passage", "chunk"],
            ["id"],
        ],
        "sparse": [
            ["bm25", "sparse", "sparsebm25", "bm25sparse"],
            ["keyword", "lexical", "fulltext", "fts", "tfidf", "splade", "okapibm25", "bm25okapi"],
        ],
        "dense": [
            ["dense", "densevector", "densecosine"],
            ["semantic", "cosine", "cos", "similarity", "sim", "knn", "distance", "dist", "l2"],
            ["embeddingcosine", "vectorcosine", "semanticcosine", "dotproduct", "innerproduct"],
            ["vector", "vec", "embedding", "emb"],
        ],
        "relevant": [
            ["relevant", "isrelevant", "rel", "qrel", "qrels"],
            ["relevance", "label", "labels", "relevancelabel", "gain", "judgment", "judgement"],
            [f"relevance{word}" for word in ("grade", "judgment", "judgement", "level", "rating")],
            ["grade", "rating", "gold", "isgold", "correct", "iscorrect", "groundtruth"],
            ["relevancy", "goldlabel", "ismatch", "ispositive"],
        ],
    },
    "filler_words": [
        *("score", "scores", "raw", "value", "search"),
        *("similarity", "sim", "distance", "dist"),
    ],
    "distance_words": ["dist", "l2"],
    "total_words": [
        "total",
        "totals",
        "grand total",
        "sum",
        "subtotal",
        "average",
        "mean",
        "summe",
        "gesamt",
        "合计",
    ],
    # Label words are compared in lower case. The others are TRUE and FALSE in other spreadsheets.
    "yes_words": [
        *("yes", "y", "true", "t", "relevant", "✓", "✔"),
        *("wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "ja", "oui", "sí", "是"),
    ],
    "no_words": [
        *("no", "n", "false", "f", "irrelevant", "not relevant", "non-relevant", "✗", "✘"),
        *("falsch", "faux", "falso", "onwaar", "nein", "non", "否"),
    ],
    # What programs write for an empty cell.
    "empty_words": ["", "-", "–", "—", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n"],
    "warnings": {
        "few_queries": "Too few queries: with only {queries} labelled, the best alpha may be "
        "chance. Use at least {few_queries}, and a few hundred if you can.",
        "nothing_relevant": "No query has a relevant document among its candidates, so every alpha "
        "scores 0. Check that the labels name documents as the children do.",
        "all_relevant": "Every candidate is labelled relevant. Include the hits that are not, with "
        "the label 0: any label above 0 counts as relevant.",
        "no_hits": "The {child} child has no hits at all, so alpha changes nothing.",
        "dense_reversed": "The dense scores look like distances: relevant documents mostly have "
        "the lower ones. If lower means closer, use --dense-is-distance.",
        "distance_reversed": "The dense scores were read as distances, but relevant documents "
        "mostly have the larger ones. Try without --dense-is-distance.",
        "named_distance": "The dense column is named as a distance, but higher was read as better. "
        "If lower means closer, use --dense-is-distance.",
        "sparse_reversed": "Relevant documents mostly have the lower sparse scores. If lower means "
        "better, as in ranks or SQLite's bm25(), negate them.",
    },
}

LIMITS: dict[str, Any] = RULES["limits"]
