// A table's text as rows of scores and labels. Mirrors tuning/table.py and tuning/collector.py.

const LOOKS_LIKE_JSON = /^\s*(```\w*\s*)?(\[\s*)?\{\s*["}']/;

function readTable(text) {
  if (text.length > PAGE_LIMITS.bytes) throw tooLarge();
  text = text.replace(/^\ufeff/, "");
  if (!/\S/.test(text))
    throw new InputError("it is empty; a table needs query, bm25, dense and relevant");
  const table = LOOKS_LIKE_JSON.test(text) ? new JSONTable(text) : new SeparatedTable(text);
  const rows = collect(table);
  if (rows.gain.every(Number.isNaN)) {
    throw new InputError(
      "no row has a label. Mark relevant documents with 1 or yes in the relevant column",
    );
  }
  const { names, query, dense, sparse, gain } = merged(rows);
  const joined = rows.query.length - query.length;
  if (joined) {
    table.notes.push(
      `Rows that repeat a query and document were joined with the earlier row: ${count(joined)} in all.`,
    );
  }
  return {
    names,
    query,
    dense,
    sparse,
    gain,
    notes: table.notes,
    namedDistance: namesADistance(table.denseName),
  };
}

function collect(table) {
  const [lines, query, doc] = [[], [], []];
  const [numbers, spellings] = [new Map(), new Map()];
  const columns = [
    { title: "bm25 score", cells: [] },
    { title: "dense score", cells: [] },
    { title: "label", cells: [], labels: true },
  ];
  for (const [line, [spelling, docName, ...cells]] of table) {
    if (!spellings.has(spelling)) {
      const name = queryName(spelling, line);
      if (!numbers.has(name)) numbers.set(name, numbers.size);
      spellings.set(spelling, numbers.get(name));
    }
    lines.push(line);
    query.push(spellings.get(spelling));
    doc.push(docName.trim());
    cells.forEach((cell, index) => columns[index].cells.push(cell.trim().replaceAll("\n", "↵")));
  }
  if (!lines.length) throw new InputError("there are no rows of data");
  const [sparse, dense, gain] = readNumbers(columns, lines);
  return { names: [...numbers.keys()], lines, query, doc, dense, sparse, gain };
}

/** Spellings that look the same are one query. */
function queryName(spelling, line) {
  const name = spelling
    .normalize("NFC")
    .replace(/[\s\x1c-\x1f\x85]+/g, " ")
    .trim();
  if (name) return name;
  throw new InputError(
    "the query is empty. Every row needs one, so unmerge any cells and fill it down",
    line,
  );
}

function noteOnce(notes, note) {
  if (!notes.includes(note)) notes.push(note);
}
