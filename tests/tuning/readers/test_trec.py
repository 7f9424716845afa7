import pytest

from dat_integrations.core.errors import InputError
from dat_integrations.tuning.labelled.run import tune_scores
from dat_integrations.tuning.readers.trec import read_qrels, read_runs
from tests.tuning.readers.test_table import values

DENSE = "q1 Q0 a 1 0.9 e5\nq1 Q0 b 2 0.25 e5\nq2 Q0 c 1 0.5 e5\n"
SPARSE = "q1 Q0 b 1 7.5 bm25\nq2 Q0 d 1 3 bm25\n"
QRELS = "q1 0 a 2\nq1 0 b 0\nq2 0 x 1\n"
BEIR = "query-id\tcorpus-id\tscore\nq1\ta\t2\nq1\tb\t0\nq2\tx\t1\n"
JOINED = {
    ("q1", "a", None, 0.9, 2),
    ("q1", "b", 7.5, 0.25, 0),
    ("q2", "c", None, 0.5, None),
    ("q2", "d", 3, None, None),
    ("q2", "x", None, None, 1),
}


@pytest.fixture
def read(tmp_path):
    def read(dense=DENSE, sparse=SPARSE, qrels=QRELS):
        paths = [tmp_path / name for name in ("dense.run", "sparse.run", "qrels.txt")]
        for path, text in zip(paths, (dense, sparse, qrels), strict=True):
            path.write_bytes(text.encode())
        return read_runs(*paths)

    return read


@pytest.mark.parametrize(
    "dense",
    [
        DENSE,
        DENSE.replace(" ", "\t"),
        DENSE.replace(" ", "   ").replace("\n", " \r\n\r\n"),
        DENSE.replace(" ", ","),
        DENSE.replace(" ", ";").replace(".", ",") + ";;;;;\n",
        DENSE.replace(".", ","),
        DENSE.replace(" e5", ""),
        DENSE.replace("e5", "my dense run"),
        DENSE.replace(" a 1 ", " a 9 "),
        "# a comment\nRun of 25 March\n" + DENSE,
        "qid Q0 docno rank score tag\n" + DENSE,
        "score,doc,query\n0.9,a,q1\n0.25,b,q1\n0.5,c,q2\n",
        DENSE + "\ufeff" + DENSE,
    ],
)
def test_a_run_reads_the_same_however_it_was_saved(read, dense):
    assert values(read(dense=dense)) == JOINED


@pytest.mark.parametrize(
    "qrels",
    [
        BEIR,
        BEIR.partition("\n")[2],
        BEIR.replace("\t", ";")
        .upper()
        .replace("Q1;A", "q1;a")
        .replace("Q1;B", "q1;b")
        .replace("Q2;X", "q2;x"),
        BEIR.replace("\ta\t", '\t"a"\t'),
        "Labels\n\n" + BEIR + BEIR,
        QRELS.replace("b 0", "b no").replace("x 1", "x TRUE"),
        QRELS.replace(" 0 ", "\tQ0\t"),
    ],
)
def test_labels_read_the_same_however_they_were_saved(read, qrels):
    assert values(read(qrels=qrels)) == JOINED


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"dense": DENSE.replace("0.9", "high")}, "dense.run, line 1: .*'high' is not a number"),
        ({"dense": DENSE.replace("0.25", "nan")}, "dense.run, line 2: .*not a finite number"),
        ({"dense": DENSE.replace("a 1 0.9 e5", "a")}, "dense.run, line 1: .*3 fields"),
        ({"dense": DENSE.replace("b 2 ", "b ")}, "dense.run, line 2: .*5 fields"),
        ({"dense": DENSE.replace("b 2 ", "b 1 2 ")}, "dense.run, line 2: .*7 fields"),
        ({"sparse": SPARSE + "q1 Q0 b 2 1 bm25\n"}, "sparse.run, line 3: .*conflicting.*line 1"),
        ({"qrels": QRELS + "q1 0 a 1\n"}, "qrels.txt, line 4: .*conflicting label"),
        ({"qrels": QRELS.replace("a 2", "a ?")}, "qrels.txt, line 1: the label"),
        ({"qrels": BEIR.partition("\n")[2].replace("a\t2", "a")}, "qrels.txt, line 1: .*2 fields"),
        ({"qrels": DENSE}, "qrels.txt, line 1: expected query 0 document label"),
        ({"dense": QRELS}, "dense.run, line 1: expected query Q0"),
        ({"dense": "q1\ta\t1\nq1\tb\t2\n"}, "dense.run, line 1: expected query Q0"),
        ({"dense": "query,doc,bm25,dense\nq1,a,7,0.5\n"}, "dense.run, line 1: ambiguous columns"),
        ({"sparse": ""}, "sparse.run: it is empty"),
        ({"sparse": SPARSE.replace("q", "topic")}, "sparse.run: .*'topic1'.*same query ids"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(read, files, message):
    with pytest.raises(InputError, match=message):
        read(**files)


def test_a_labelled_query_in_no_run_scores_0_and_an_unlabelled_one_is_skipped(read):
    rows = read(dense=DENSE + "q9 Q0 a 1 0.5 e5\n", qrels=QRELS + "q3 0 a 1\n")
    report = tune_scores(rows.scores())
    assert (report.queries, report.unreachable, report.skipped) == (3, 2, 1)
    assert report.best_value == pytest.approx(1 / 3)
    assert "dense run lacks 1 of the 3 labelled queries, such as 'q3'" in report.warnings[0]


def test_ids_between_tabs_may_hold_spaces_and_a_negative_label_gains_nothing(tmp_path):
    (tmp_path / "test.tsv").write_text(BEIR + "q3\tNew York\t-1\n")
    assert read_qrels(tmp_path / "test.tsv") == {
        "q1": {"a": 2, "b": 0},
        "q2": {"x": 1},
        "q3": {"New York": 0},
    }
