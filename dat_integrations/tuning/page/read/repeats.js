// Joins the rows of one query and document, unless they fill one cell differently.
// Mirrors Rows.merged in readers/rows.py.

function merged(rows) {
  const firstRows = new Map();
  const first = rows.query.map((query, row) => {
    if (!rows.doc[row]) return row;
    const pair = `${query} ${rows.doc[row]}`;
    if (!firstRows.has(pair)) firstRows.set(pair, row);
    return firstRows.get(pair);
  });
  const kept = (column) => column.filter((_, row) => first[row] === row);
  const [dense, sparse, gain] = ["dense", "sparse", "gain"].map((name) =>
    kept(joined(rows, name, first)),
  );
  return { names: rows.names, query: kept(rows.query), dense, sparse, gain };
}

/** A column with each value moved to the first row of its query and document. */
function joined(rows, name, first) {
  const values = new Float64Array(first.length).fill(NaN);
  const filledBy = new Int32Array(first.length);
  rows[name].forEach((value, row) => {
    if (Number.isNaN(value)) return;
    const earlier = values[first[row]];
    if (!Number.isNaN(earlier) && earlier !== value)
      throw conflict(rows, name, filledBy[first[row]], row);
    values[first[row]] = value;
    filledBy[first[row]] = row;
  });
  return values;
}

function conflict(rows, name, earlier, later) {
  const { names, query, doc, lines } = rows;
  const spelled = (row) => String(rows[name][row]).replace(/^-?\d+$/, "$&.0");
  return new InputError(
    `query ${quoted(names[query[later]])} and document ${quoted(doc[later])} are repeated with a ` +
      `conflicting ${name === "gain" ? "label" : `${name} score`}: ${spelled(later)} here, ` +
      `${spelled(earlier)} on line ${lines[earlier]}. Keep one of the rows, or give each chunk of ` +
      "a document its own name",
    lines[later],
  );
}
