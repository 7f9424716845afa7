// A table's text as rows of scores and labels. Mirrors readers/table.py and collector.py.

const LOOKS_LIKE_JSON =
  /^\s*(?:(?:#|\/\/|```)[^\r\n]*[\r\n]\s*){0,50}(\[\s*)?\{\s*(?:["}']|\w+:[^}]{0,999},\s*\w+:)/;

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
  const [lines, spellings, doc] = [[], [], []];
  const columns = [
    { title: "bm25 score", cells: [] },
    { title: "dense score", cells: [] },
    { title: "label", cells: [], labels: true },
  ];
  for (const [line, [spelling, docName, ...cells]] of table) {
    lines.push(line);
    spellings.push(spelling);
    doc.push(docName.trim());
    cells.forEach((cell, index) => columns[index].cells.push(cell.trim().replaceAll("\n", "↵")));
  }
  if (!lines.length) throw new InputError("there are no rows of data");
  const { names, query } = numberQueries(spellings, lines);
  const [sparse, dense, gain] = readNumbers(columns, lines);
  return { names, lines, query, doc, dense, sparse, gain };
}

/** Spellings that look the same are one query. */
function numberQueries(spellings, lines) {
  const [byName, bySpelling] = [new Map(), new Map()];
  for (const spelling of new Set(spellings)) {
    const name = spelling
      .normalize("NFC")
      .replace(/[\s\x1c-\x1f\x85]+/g, " ")
      .trim();
    if (!name) {
      throw new InputError(
        "the query is empty. Every row needs one, so unmerge any cells and fill it down",
        lines[spellings.indexOf(spelling)],
      );
    }
    if (!byName.has(name)) byName.set(name, byName.size);
    bySpelling.set(spelling, byName.get(name));
  }
  return {
    names: [...byName.keys()],
    query: spellings.map((spelling) => bySpelling.get(spelling)),
  };
}

function noteOnce(notes, note) {
  if (!notes.includes(note)) notes.push(note);
}
