"""One small table in the many forms in which it gets saved, and tables that must be refused."""

import json

HEADER = ["query", "doc", "bm25", "dense", "relevant"]
CELLS = [
    ["café hours", "d1", "12.5", "0.61", "1"],
    ["café hours", "d2", "1400.25", "0.32", "0"],
    ["café hours", "d3", "", "0.7", "0"],
    ["late refund", "d1", "3.125", "0.5", "0"],
    ["late refund", "d4", "7.5", "", "1"],
    ["late refund", "d5", "1.5", "-0.25", ""],
    ["reset password", "d6", "2.5", "0.9", "1"],
    ["reset password", "d2", "9.75", "0.1", "0"],
    ["reset password", "d7", "", "", "1"],
]
VALUES = [
    (query, doc, *(float(cell) if cell else None for cell in numbers))
    for query, doc, *numbers in CELLS
]


def joined(separator=",", header=HEADER, cells=CELLS, end="\n", cell="{}"):
    return "".join(separator.join(map(cell.format, row)) + end for row in [header, *cells])


def labelled(yes, no):
    return joined(cells=[[*row[:4], {"1": yes, "0": no, "": ""}[row[4]]] for row in CELLS])


def empty_as(word):
    return joined(cells=[[cell or word for cell in row] for row in CELLS])


CLEAN, TABS = joined(), joined("\t")
COMMAS = joined(";").replace(".", ",")
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in VALUES]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)

SAME = {
    "tabs": TABS,
    "longer names": joined(
        header=["User query", "doc", "Keyword search score", "Vector search", "Relevance grade"]
    ),
    "joined names": joined(header=["query", "doc", "bm25", "embedding_cosine", "is_match"]),
    "semicolons": joined(";"),
    "decimal commas": COMMAS,
    "quoted decimal commas": joined(cell='"{}"').replace(".", ","),
    "sep line": "sep=;\n" + COMMAS,
    "thousands commas": TABS.replace("1400.25", "1,400.25"),
    "thousands points": COMMAS.replace("1400,25", "1.400,25"),
    "thousands spaces": COMMAS.replace("1400,25", "1\u202f400,25"),
    "thousands apostrophes": CLEAN.replace("1400.25", "1'400.25"),
    "exponents": COMMAS.replace("12,5", "1,25E+01"),
    "percent": CLEAN.replace("0.61", "61%"),
    "minus sign": CLEAN.replace("-0.25", "−0.25"),
    "minus in brackets": CLEAN.replace("-0.25", "(0.25)"),
    "minus after": CLEAN.replace("-0.25", "0.25-"),
    "full-width digits": CLEAN.replace("12.5", "１２.５"),
    "windows line ends": joined(end="\r\n"),
    "old mac line ends": joined(end="\r"),
    "doubled line ends": joined(end="\r\r\n"),
    "no last line end": CLEAN.rstrip("\n"),
    "byte-order mark": "\ufeff" + CLEAN,
    "spaces after separators": joined(", ", cell='"{}"'),
    "spaces around cells": joined(cell=" {} "),
    "title": "Dense and BM25 scores, by query\n\n" + CLEAN,
    "title with a stray quote": '"Scores of March\n' + CLEAN,
    "title in brackets": "[draft] scores;;;;\n" + COMMAS,
    "comments": "# made by export.py\n" + CLEAN.replace("\nlate", "\n# refunds\nlate", 1),
    "empty rows": CLEAN.replace("\nlate", "\n\n,,,,\n  \nlate") + ",,,,\n,,\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "extra column": joined(header=[*HEADER, "notes"], cells=[[*r, '"a, b\nc"'] for r in CELLS]),
    "extra column left off": joined(header=[*HEADER, "notes"]),
    "columns reversed": joined(header=HEADER[::-1], cells=[row[::-1] for row in CELLS]),
    "rows reversed": joined(cells=CELLS[::-1]),
    "capitals": joined(header=[name.upper() for name in HEADER]),
    "other names": joined(header=["Question", "Doc ID", "BM25 score", "cosine_sim", "Label"]),
    "more names": joined(header=["qid", "chunk_id", "sparse", "vectorScore", "is_relevant"]),
    "names with brackets": joined(
        header=["query", "id", "Score (BM25)", "Dense (e5)", "Relevant? (0/1)"]
    ),
    "name on two lines": CLEAN.replace("bm25", '"BM25\nscore"'),
    "yes and no": labelled("Yes", "no"),
    "true and false": labelled("TRUE", "FALSE"),
    "german true and false": labelled("WAHR", "FALSCH"),
    "labels with a point": labelled("1.0", "0.0"),
    **{f"{word} for empty": empty_as(word) for word in ("NaN", "NA", "#N/A", "null", "-")},
    "trimmed tabs": TABS.replace("\t\n", "\n"),
    "a separator after every row": joined(cells=[[*row, ""] for row in CELLS]),
    "a separator after one row": CLEAN.replace("0.32,0", "0.32,0,"),
    "two files joined": joined(cells=CELLS[:4]) + "\ufeff" + joined(cells=CELLS[4:]),
    "repeated rows": joined(cells=CELLS + CELLS[:3]),
    "a row for each child": CLEAN.replace("12.5,0.61,1", "12.5,,1") + "café hours,d1,,0.61,\n",
    "a title in braces": "{draft: March}\n" + CLEAN,
    "totals": CLEAN + "Total,,1436.6,2.78,4\n",
    "footer": CLEAN + "\n(9 rows)\n",
    "markdown": "```\n"
    + "".join(f"| {' | '.join(row)} |\n" for row in [HEADER, [":--"] * 5, *CELLS])
    + "```\n",
    "one query spelled two ways": CLEAN.replace("café hours", "cafe\u0301\u00a0hours ", 1),
    "json lines": JSON_LINES,
    "json lines with gaps": JSON_LINES.replace("\n", "\r\n\r\n"),
    "json keys left out": "".join(
        json.dumps({key.title(): value for key, value in record.items() if value is not None})
        + "\n"
        for record in RECORDS
    ),
    "json booleans": JSON_LINES.replace(": 1.0}", ": true}").replace(": 0.0}", ": false}"),
    "json NaN": JSON_LINES.replace("null", "NaN"),
    "json extra keys": JSON_LINES.replace("}", ', "meta": {"tags": [1]}}'),
    "json comments": "// scores\n# of March\n" + JSON_LINES,
    "json list": json.dumps(RECORDS, indent=2),
}
"""Each gives `VALUES`."""

REFUSED = {
    "a word for a score": (CLEAN.replace("3.125", "abc"), 5, "'abc' is not a number"),
    "infinity": (CLEAN.replace("0.32", "inf"), 3, "not a finite number"),
    "overflow": (CLEAN.replace("0.32", "1e999"), 3, "not a finite number"),
    "a huge score": (CLEAN.replace("0.32", "1e308"), 3, "past the limit"),
    "a power": (CLEAN.replace("12.5", "10²"), 2, "not a number"),
    "a cross, which may mean either": (labelled("✓", "x"), 3, "the label 'x'"),
    "an underscore": (CLEAN.replace("12.5", "1_2"), 2, "not a number"),
    "two numbers in a cell": (CLEAN.replace("12.5", "0.5 123"), 2, "not a number"),
    "a spreadsheet error": (CLEAN.replace("0.9", "#DIV/0!"), 8, "#DIV/0!"),
    "a date": (COMMAS.replace("12,5", "12. Mai"), 2, "not a number"),
    "a lost decimal point": (COMMAS.replace("12,5", "12.512.345"), 2, "thousands separator"),
    "an unknown label": (labelled("maybe", "no"), 2, "the label 'maybe'"),
    "a comma among points": (TABS.replace("1400.25", "1,400"), 3, "ambiguous"),
    "a point among commas": (COMMAS.replace("1400,25", "1.400"), 3, "ambiguous"),
    "a comma among whole numbers": (
        "query\tbm25\tdense\trelevant\nq\t987\t0.5\t1\nq\t1,400\t0.25\t0\n",
        3,
        "ambiguous",
    ),
    "a missing column": ("Title\n" + CLEAN.replace("dense", "other"), 2, "missing column: dense"),
    "two dense columns": (CLEAN.replace("doc", "Dense score"), 1, "ambiguous columns"),
    "no header": (joined(header=CELLS[0], cells=CELLS[1:]), 1, "no header"),
    "a run": ("q1 Q0 d1 1 0.5 tag\n", 1, "TREC"),
    "another score": (CLEAN + "café hours,d2,3,0.32,0\n", 11, "conflicting sparse score.*line 3"),
    "another label": (CLEAN + "café hours,d3,,0.7,1\n", 11, "conflicting label.*line 4"),
    "a bare decimal comma": (CLEAN.replace("12.5", "12,5"), 2, "6 cells"),
    "a missing cell": (CLEAN.replace("d3,,", "d3,"), 4, "4 cells"),
    "a file cut short": (CLEAN[:-3], 10, "4 cells"),
    "text between rows": (CLEAN.replace("\nlate", "\nrefunds\nlate", 1), 5, "1 cell,"),
    "merged query cells": (CLEAN.replace("café hours,d2", ",d2"), 3, "query is empty"),
    "a quote never closed": (CLEAN.replace("late", '"late', 1), 5, "quote"),
    "quotes that swallow a row": (CLEAN.replace("late", '"late'), 5, "quote"),
    "a fault after a line break": (
        CLEAN.replace("d1", '"d\n1"', 1).replace("0.32", "x"),
        4,
        "'x'",
    ),
    "broken json": (JSON_LINES.replace("0.32", "0.32,"), 2, "not valid JSON"),
    "json keys without quotes": (JSON_LINES.replace('"', ""), 1, "not valid JSON"),
    "a json list for a score": (JSON_LINES.replace("0.32", "[0.32]"), 2, "one value"),
    "a json row that is no object": (JSON_LINES + "[1]\n", 10, "one JSON object"),
    "a missing json key": (JSON_LINES.replace("dense", "other"), 1, "missing column: dense"),
    "a json key that changes": (JSON_LINES.replace('"dense": 0.32', '"l2": 3'), 2, "one name"),
    "a fault in a json list": (json.dumps(RECORDS, indent=2).replace("0.32", '"x"'), 9, "'x'"),
    "no rows": (joined(cells=[]), None, "no rows"),
    "no labels": (labelled("", ""), None, "no row has a label"),
    "nothing": (" \n", None, "empty"),
}
"""Each with the line and a pattern that its message must hold."""
