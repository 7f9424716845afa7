import asyncio
import copy
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from llama_index.core import Settings
from llama_index.core.chat_engine import CondensePlusContextChatEngine, ContextChatEngine
from llama_index.core.llms import MockLLM
from llama_index.core.postprocessor import SimilarityPostprocessor
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.schema import (
    Document,
    ImageNode,
    IndexNode,
    NodeRelationship,
    RelatedNodeInfo,
    TextNode,
)
from llama_index.core.tools import RetrieverTool
from llama_index.llms.openai import OpenAI

import dat_integrations.llama_index
from dat_integrations.llama_index import DATRetriever
from dat_integrations.policies import Fixed
from tests.llama_index.parts import SPLIT_QUERY, TEXTS, Listed, Scripted, hybrid, ids, make_index


def by_hand(**options):
    """Normalised, the dense hits are a 1, b 0.5, c 0, and the sparse ones c 1, b 0.75, d 0."""
    dense = Listed(("a", 0.9), ("b", 0.7), ("c", 0.5))
    sparse = Listed(("c", 9.0), ("b", 7.0), ("d", 1.0))
    return hybrid(dense=dense, sparse=sparse, **options)


def test_the_public_names_are_these():
    assert dat_integrations.llama_index.__all__ == ["DATRetriever", "DecisionEvent", "as_judge"]


def test_without_llama_index_the_import_says_what_to_install():
    code = "import sys; sys.modules['llama_index'] = None; import dat_integrations.llama_index"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install "dat-integrations[llama-index]"' in result.stderr


@pytest.mark.parametrize("winner", ["cat", "dog"])
def test_the_child_that_the_judge_prefers_comes_first(run, winner):
    assert ids(run.retrieve(hybrid(judge=Scripted(winner)), SPLIT_QUERY))[0] == winner


def test_results_are_fresh_wrappers_around_untouched_nodes(run):
    retriever = by_hand(policy=Fixed(0.6))
    hashes = [hit.node.hash for hit in retriever.dense.hits]
    hits = run.retrieve(retriever, "q")
    assert [(h.text, h.score) for h in hits] == [("a", 0.6), ("b", 0.6), ("c", 0.4), ("d", 0)]
    assert hits[2].node is retriever.dense.hits[2].node
    assert [hit.score for hit in retriever.dense.hits] == [0.9, 0.7, 0.5]
    assert [hit.node.hash for hit in hits[:3]] == hashes


def test_two_texts_under_one_node_id_still_leave_enough_results(run):
    stale = TextNode(id_="a", text="an older a")
    retriever = hybrid(
        dense=Listed(("a", 2), ("b", 1)),
        sparse=Listed((stale, 3), ("c", 2), ("d", 1)),
        policy=Fixed(0.5),
        similarity_top_k=3,
    )
    assert [hit.text for hit in run.retrieve(retriever, "q")] == ["a", "c", "b"]


def test_nodes_of_other_kinds_match_by_text_or_else_by_id():
    dense = Listed((Document(text="same"), 3), (ImageNode(id_="x"), 2), (ImageNode(id_="y"), 1))
    sparse = Listed(("same", 2), (ImageNode(id_="y"), 1))
    decision = hybrid(dense=dense, sparse=sparse).explain("q")
    assert [(hit.id, bool(hit.sparse)) for hit in decision.hits] == [
        ("same", True),
        ("x", False),
        ("y", True),
    ]


def test_judge_text_is_what_the_judge_sees(run):
    judge = Scripted()
    retriever = hybrid(judge=judge, judge_text=lambda node: f"tenant {node.metadata['tenant']}")
    assert run.explain(retriever, SPLIT_QUERY).hits[0].text in TEXTS.values()
    assert judge.seen == [["tenant a", "tenant b"]]


def test_objects_are_followed_as_in_any_retriever(run):
    retriever = hybrid(
        dense=Listed((IndexNode(text="summary", index_id="inner"), 1)),
        sparse=Listed(),
        objects=[IndexNode(text="summary", index_id="inner", obj=Listed(("detail", 1)))],
    )
    assert ids(run.retrieve(retriever, "q")) == ["detail"]


def test_verbose_prints_the_decision(capsys):
    hybrid(verbose=True).retrieve(SPLIT_QUERY)
    assert "alpha: 1 (judged)" in capsys.readouterr().out


async def test_it_serves_a_query_engine():
    retriever = hybrid(judge=Scripted("dog"), similarity_top_k=1)
    engine = RetrieverQueryEngine.from_args(retriever, llm=MockLLM())
    for response in (engine.query(SPLIT_QUERY), await engine.aquery(SPLIT_QUERY)):
        assert ids(response.source_nodes) == ["dog"]
        assert TEXTS["dog"] in str(response)


@pytest.mark.parametrize("kind", [ContextChatEngine, CondensePlusContextChatEngine])
async def test_it_serves_a_chat_engine(kind):
    retriever = hybrid(judge=Scripted("dog"), similarity_top_k=1)
    first, second = (kind.from_defaults(retriever, llm=MockLLM()) for _ in range(2))
    assert ids(first.chat(SPLIT_QUERY).source_nodes) == ["dog"]
    assert ids((await second.achat(SPLIT_QUERY)).source_nodes) == ["dog"]


async def test_it_serves_as_an_agents_tool():
    tool = RetrieverTool.from_defaults(hybrid(similarity_top_k=1), description="Notes")
    assert TEXTS["cat"] in tool.call("kitten").content
    assert TEXTS["dog"] in (await tool.acall("puppy")).content


def test_a_similarity_cutoff_reads_the_blended_score():
    hits = by_hand(policy=Fixed(0.6)).retrieve("q")
    assert ids(SimilarityPostprocessor(similarity_cutoff=0.5).postprocess_nodes(hits)) == ["a", "b"]


def test_the_global_llm_is_a_judge(run, server):
    server.reply = "1 5"
    Settings.llm = OpenAI("gpt-4o-mini", api_base=server.url, api_key="test")
    assert ids(run.retrieve(hybrid(judge=Settings.llm), SPLIT_QUERY))[0] == "dog"


async def test_concurrent_queries_equal_serial_ones():
    words = [*" ".join(TEXTS.values()).split(), "kitten", "puppy"]
    rng = random.Random(0)
    queries = [" ".join(rng.sample(words, 3)) for _ in range(60)]
    retriever = hybrid()
    serial = list(map(retriever.retrieve, queries))
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(retriever.retrieve, queries)) == serial
    assert await asyncio.gather(*map(retriever.aretrieve, queries)) == serial


WRONG = [
    ("dense", object(), "dense must be a LlamaIndex retriever"),
    ("sparse", None, "sparse must be a LlamaIndex retriever"),
    ("judge", "gpt-4o", "judge must have a grade"),
    ("judge", None, "needs a judge"),
    ("similarity_top_k", 0, "similarity_top_k must be"),
    ("child_k", 0, "child_k must be"),
    ("policy", "rrf", "policy must be"),
    ("prior_alpha", 2, "prior_alpha must be"),
    ("judge_timeout", 0, "judge_timeout must be"),
    ("on_judge_error", "ignore", "on_judge_error must be"),
    ("on_child_error", "ignore", "on_child_error must be"),
    ("id_key", 3, "id_key must be"),
    ("judge_text", "title", "judge_text must be"),
]


@pytest.mark.parametrize(("name", "value", "message"), WRONG)
def test_a_wrong_option_is_refused_at_construction_and_on_assignment(name, value, message):
    with pytest.raises((TypeError, ValueError), match=message):
        hybrid(**{name: value})
    retriever = by_hand(judge=Scripted("c"))
    with pytest.raises((TypeError, ValueError), match=message):
        setattr(retriever, name, value)
    assert ids(retriever.retrieve("q")) == ["c", "b", "d", "a"]


def test_an_index_given_as_a_child_gets_a_hint():
    with pytest.raises(TypeError, match=r"index\.as_retriever\(\)"):
        hybrid(dense=make_index())


def test_assigned_options_take_effect():
    retriever = by_hand(judge=Scripted("a"))
    retriever.similarity_top_k = 1
    assert ids(retriever.retrieve("q")) == ["a"]
    retriever.judge = Scripted("c")
    assert ids(retriever.retrieve("q")) == ["c"]
    retriever.judge_text = lambda node: "the same"
    retriever.prior_alpha = 0.9
    assert retriever.explain("q").alpha == 0.9
    retriever.policy = Fixed(0.2)
    assert retriever.explain("q").alpha == 0.2
    retriever.id_key = lambda node: node.text.upper()
    assert retriever.explain("q").hits[0].id == "C"
    retriever.sparse = Listed()
    assert retriever.explain("q").reason == "dense_only"


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda r: pickle.loads(pickle.dumps(r))]
)
def test_a_copy_ranks_the_same_and_has_options_of_its_own(run, clone):
    retriever = DATRetriever.from_index(make_index(), judge=Scripted("dog"))
    before = run.retrieve(retriever, SPLIT_QUERY)
    other = clone(retriever)
    assert run.retrieve(other, SPLIT_QUERY) == before
    other.policy = Fixed(1.0)
    assert ids(run.retrieve(other, SPLIT_QUERY))[0] == "cat"
    assert run.retrieve(retriever, SPLIT_QUERY) == before


def test_the_tuner_gets_candidates_and_names_without_a_judge_call():
    source = {NodeRelationship.SOURCE: RelatedNodeInfo(node_id="doc")}
    node = TextNode(id_="own", text="words", metadata={"sku": 7}, relationships=source)
    judge = Scripted()
    retriever = hybrid(dense=Listed((node, 1)), sparse=Listed(("x", 1)), judge=judge, id_key="sku")
    candidates = retriever._ask_children("q")
    assert (list(candidates.dense.ids), list(candidates.sparse.ids)) == (["7"], ["x"])
    (other,) = retriever._ask_other(Listed((node, 0.3)), "q")
    for item in (candidates.item("7"), other):
        assert retriever._hit_id(item) == "7"
        assert retriever._labels(item) == ["own", "doc", "7", "words"]
    assert judge.seen == []
