// The rows of a JSON Lines file, or of a JSON list of objects. Mirrors readers/json_table.py.

class JSONTable {
  notes = [];
  #firstKey = {};

  constructor(text) {
    this.text = text;
  }

  /** The key of the dense scores, once every row is read. */
  get denseName() {
    return this.#firstKey.dense;
  }

  *[Symbol.iterator]() {
    const layouts = new Map();
    let first;
    for (const [line, record] of this.#values()) {
      if (!(record instanceof Map))
        throw new InputError("each row must be one JSON object, {…}", line);
      if (!record.size) continue;
      const names = [...record.keys()];
      first ??= { line, names };
      const layout = JSON.stringify(names);
      if (!layouts.has(layout)) layouts.set(layout, this.#keys(names, line));
      yield [line, layouts.get(layout).map((key) => cellOf(record, key, line))];
    }
    const seen = [...new Set([...(first?.names ?? []), ...Object.values(this.#firstKey)])];
    if (missingRoles(seen).length) throw missingColumns(seen, first?.line ?? 1);
  }

  *#values() {
    if (/^\s*\[/.test(this.text)) return yield* new JSONReader(this.text, 1).whole();
    for (const [index, line] of splitLines(this.text).entries()) {
      // Trimming also takes the byte-order mark that files joined end to end repeat.
      const text = line.trim();
      if (text && !/^(#|\/\/|```)/.test(text))
        yield [index + 1, new JSONReader(text, index + 1).whole()];
    }
  }

  /** The key for each role among these names, which must agree with the earlier rows. */
  #keys(names, line) {
    const { columns, notes } = chooseColumns(names, line);
    for (const note of notes) noteOnce(this.notes, note);
    if (!("query" in columns)) throw missingColumns(names, line);
    for (const [role, column] of Object.entries(columns)) {
      const earlier = (this.#firstKey[role] ??= names[column]);
      if (meaning(earlier) !== meaning(names[column])) {
        throw new InputError(
          `this row has ${quoted(names[column])} where earlier rows have ` +
            `${quoted(earlier)}. Use one name throughout, with null for an empty value`,
          line,
        );
      }
    }
    return ROLES.map((role) => names[columns[role]]);
  }
}

function cellOf(record, key, line) {
  const value = record.get(key) ?? "";
  if (typeof value === "string") return value;
  throw new InputError(
    `${quoted(key)} must be one value, not a list or an object. Write one row ` +
      "for each query and document",
    line,
  );
}
