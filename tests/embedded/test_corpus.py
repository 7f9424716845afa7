import json
import random

import pytest

from dat_integrations.core.errors import InputError
from dat_integrations.embedded import corpus, passage
from dat_integrations.embedded.corpus import read_corpus
from dat_integrations.embedded.files import read_text
from dat_integrations.embedded.passage import split
from dat_integrations.embedded.squad import read_squad
from tests import needs

LINES = '{"id": "a", "text": "Café “one”"}\n{"id": 2, "title": "Two", "text": "More"}\n'


def saved(folder, name, content, encoding="utf-8"):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode(encoding))
    return path


def test_a_folder_gives_passages_that_name_their_file_and_line(tmp_path):
    first, second = "# Tea\n\n" + "Green tea. " * 60, "# Rice\n\n" + "Wild rice. " * 60
    saved(tmp_path, "food/menu.MD", f"{first}\n\n{second}")
    saved(tmp_path, "a.txt", "\r\nShort note.\r\n")
    for ignored in ("empty.txt", "photo.png", ".git/log.txt", "._a.txt"):
        saved(tmp_path, ignored, "" if ignored == "empty.txt" else "\0")
    assert read_corpus(tmp_path) == [
        ("a.txt:2", "Short note."),
        ("food/menu.MD:1", first.strip()),
        ("food/menu.MD:5", second.strip()),
    ]


@pytest.mark.parametrize("markdown", [False, True])
def test_splitting_loses_no_text_and_repeats_no_id(markdown):
    rng = random.Random(5)
    pieces = ["word ", "é中文。", ". ", "\n", "\n\n", "# Head\n", "x" * 300, "- item\n", "```\n"]
    for _ in range(30):
        text = "".join(rng.choices(pieces, k=200))
        passages = list(split(text, "a", markdown=markdown))
        assert "".join("".join(p.text for p in passages).split()) == "".join(text.split())
        assert len({one.id for one in passages}) == len(passages)
        assert max(len(one.text) for one in passages) <= 1000


@pytest.mark.parametrize("unit", ["word ", "x", "中文", "- item\n", "a" + " " * 9000])
def test_the_splitter_is_never_given_a_long_text_whole(monkeypatch, unit):
    given, real = [], passage.TextSplitter

    class Watched:
        def __init__(self, sizes):
            self.splitter = real(sizes)

        def chunk_indices(self, text):
            given.append(len(text))
            return self.splitter.chunk_indices(text)

    monkeypatch.setattr(passage, "TextSplitter", Watched)
    text = unit * (40_000 // len(unit))
    assert "".join("".join(one.text for one in split(text, "a")).split()) == "".join(text.split())
    assert max(given) < 10_000
    assert sum(given) < 2 * len(text)


def test_a_long_file_is_still_cut_at_its_headings():
    sections = [f"# Part {number}\n\n" + "Some words. " * 50 + "End." for number in range(40)]
    expected = [(f"a:{1 + 4 * number}", text) for number, text in enumerate(sections)]
    assert list(split("\n\n".join(sections), "a", markdown=True)) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.replace("\n", "\r\n\r\n"),
        LINES + '{"id": null, "title": null, "text": null}',
        "[" + LINES.replace("\n", ",\n", 1) + "]",
        LINES.replace('"id"', '"_ID"').replace("text", "Text"),
    ],
)
@pytest.mark.parametrize("name", ["corpus.jsonl", "corpus.JSON"])
def test_json_lines_read_the_same_however_they_are_saved(tmp_path, name, content, encoding):
    path = saved(tmp_path, name, content, encoding)
    assert read_corpus(path) == [("a", "Café “one”"), ("2", "Two\nMore")]


def test_a_single_record_is_a_corpus(tmp_path):
    assert read_corpus(saved(tmp_path, "a.json", '{"text": "One"}')) == [("a.json:1", "One")]


def test_a_legacy_encoding_is_not_assumed_silently(tmp_path, caplog):
    read_corpus(saved(tmp_path, "a.txt", "Café", "cp1252"))
    assert "a.txt is not UTF-8, and is read as windows-1252" in caplog.text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": "b", "text": ', "not valid JSON"),
        ('{"id": "b", "words": "x"}', 'needs a "text" key .* found id, words'),
        ('{"id": "a", "text": "other"}', "the id 'a' names another text on line 1"),
        ('["b", "x"]', "each line must hold one JSON object"),
        ("[" * 100_000, "JSON nested past the limit"),
    ],
    ids=["syntax", "no text", "conflict", "array", "nesting"],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    with pytest.raises(InputError, match=f"corpus.jsonl, line 3: {message}"):
        read_corpus(saved(tmp_path, "corpus.jsonl", LINES + line))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", " \n", "holds no text"),
        ("a.txt", "\0\1\2", "not text"),
        ("a.json", '[{"text": "a"}, "b"]', "a.json, item 2: must be an object"),
        ("a.pdf", "%PDF", "a corpus is a folder, or a file ending in"),
        ("a.json", '{"data": [{"paragraphs": [{}]}]}', 'paragraph 1 of article 1 needs "context"'),
    ],
)
def test_what_is_not_a_corpus_is_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_corpus(saved(tmp_path, name, content))


def test_limits_are_enforced(tmp_path, monkeypatch):
    path = saved(tmp_path, "corpus.jsonl", LINES)
    with pytest.raises(InputError, match="larger than the limit"):
        read_text(path, 10)
    monkeypatch.setattr(corpus, "MAX_PASSAGES", 1)
    with pytest.raises(InputError, match="more than the limit of 1 passages"):
        read_corpus(path)


def test_a_repeated_squad_paragraph_is_one_passage(tmp_path):
    paragraphs = [
        {"context": "One", "qas": [{"id": "q1", "question": "A?", "is_impossible": True}]},
        {"context": "Two"},
        {"context": "One", "qas": [{"id": "q2", "question": "B?"}]},
    ]
    content = json.dumps({"data": [{"title": "T", "paragraphs": paragraphs}]}, indent=1)
    path = saved(tmp_path, "set.json", content)
    assert read_corpus(path) == [("T#1", "One"), ("T#2", "Two")]
    assert read_squad(path)[1] == [("q1", "A?", None), ("q2", "B?", "T#1")]


@pytest.mark.parametrize(("name", "size"), [("squad/dev-v1.1.json", 2067), ("scifact", 5183)])
def test_published_sets_are_read_whole(name, size):
    assert len(read_corpus(needs.data(name))) == size
