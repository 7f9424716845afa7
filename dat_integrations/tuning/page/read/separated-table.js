// The rows of a CSV or TSV file, or of cells pasted from a spreadsheet.
// Mirrors readers/separated_table.py.

const HEADER_LINES = 8;
const HEADER_CHARACTERS = 100_000;
// An empty row, the rule under a Markdown or psql header, or a code fence.
const DECORATION = /^(?:[-:+=\s]*|\s*```\w*\s*)$/;
const TREC = /^\S+\s+(Q0|0)\s+\S+\s+\d/;

class SeparatedTable {
  constructor(text) {
    const lines = splitLines(text);
    const { start, separator, names } = findHeader(lines);
    Object.assign(this, { separator, names }, chooseColumns(names, start + 1));
    this.denseName = names[this.columns.dense];
    this.records = records(lines, start, separator);
    this.records.next();
  }

  /** Hold each row back by one, since the last may turn out to be a total. */
  *[Symbol.iterator]() {
    const earlier = new Set();
    let held;
    for (const row of this.#dataRows()) {
      if (held) {
        earlier.add(held[1][0]);
        yield held;
      }
      held = row;
    }
    if (!held) return;
    const [line, [query, doc]] = held;
    const isTotal =
      RULES.total_words.includes(stripped(query, " :").toLowerCase()) &&
      !doc.trim() &&
      !earlier.has(query);
    if (isTotal) this.notes.push(`Line ${line} was taken for a row of totals and left out.`);
    else yield held;
  }

  *#dataRows() {
    const pick = (cells) => ROLES.map((role) => cells[this.columns[role]] ?? "");
    const header = pick(this.names);
    const [padded, extended] = [[], []];
    let footer, anyExact;
    for (const [line, cells] of this.records) {
      if (cells.length !== this.names.length) {
        if (isBlank(cells)) continue;
        if (cells.length === 1) {
          footer ??= [line, cells];
          continue;
        }
        if (this.#lacksACell(line, cells)) padded.push(line);
        if (cells.length > this.names.length) extended.push(line);
      } else {
        anyExact ||= !isBlank(cells);
      }
      const row = pick(cells);
      if (!(/\d$/.test(row[2]) || /\d$/.test(row[3])) || row[2] === header[2]) {
        if (isBlank(row) || repeatsHeader(row, header)) continue;
        if (!row.slice(1).some((cell) => cell.trim())) {
          noteOnce(this.notes, "Rows with a query and nothing else were left out.");
          continue;
        }
      }
      if (footer) throw this.#ragged(...footer);
      yield [line, row];
    }
    if (footer) this.notes.push(`The text below the table, from line ${footer[0]}, was left out.`);
    // A stray separator within a row that ends in an empty cell looks like one at its end.
    if (extended.length && anyExact) {
      this.notes.push(
        `Rows have more separators than the others: ${count(extended.length)} in all, the first ` +
          `on line ${extended[0]}. Check that no cell there is split, as by a decimal comma.`,
      );
    }
    if (padded.length) {
      this.notes.push(
        `Rows that end early were read as if the rest were empty: ${count(padded.length)} in ` +
          `all, the first on line ${padded[0]}.`,
      );
    }
  }

  /** Whether a row of another width ends before a needed cell. Throws if it is misaligned. */
  #lacksACell(line, cells) {
    if (cells.slice(this.names.length).some((cell) => cell.trim())) throw this.#ragged(line, cells);
    const short = cells.length <= Math.max(...Object.values(this.columns));
    // Editors trim tabs from the end of a line, but nothing trims commas.
    if (short && this.separator !== "\t") throw this.#ragged(line, cells);
    return short;
  }

  #ragged(line, cells) {
    const size = `${cells.length} cell${cells.length > 1 ? "s" : ""}`;
    let cause = `the row has ${size}, but the header has ${this.names.length} columns. `;
    if (cells.length < this.names.length) {
      cause += `It starts with ${quoted(cells[0])}; an empty cell still needs its separator`;
    } else if (this.separator === ",") {
      cause += "Put quotes around text that holds a comma, and around decimal commas";
    } else {
      cause += "Put quotes around text that holds the separator";
    }
    return new InputError(cause, line);
  }
}

function isBlank(cells) {
  return (cells.length === 1 && cells[0].startsWith("#")) || DECORATION.test(cells.join(""));
}

/** Files joined end to end repeat their header, and their byte-order mark. */
function repeatsHeader(row, header) {
  return row.every((cell, index) => stripped(cell, '\ufeff" ') === stripped(header[index], '" '));
}

function stripped(text, characters) {
  let [start, end] = [0, text.length];
  while (start < end && characters.includes(text[start])) start++;
  while (start < end && characters.includes(text[end - 1])) end--;
  return text.slice(start, end);
}

/** The first line that names every required column. */
function findHeader(lines) {
  const above = RULES.limits.lines_above_header;
  const top = lines.slice(0, above + HEADER_LINES).map((line) => line.slice(0, HEADER_CHARACTERS));
  let closest = { missing: REQUIRED.length };
  for (let start = 0; start < Math.min(top.length, above + 1); start++) {
    for (const separator of RULES.separators) {
      const names = splitCells(top.slice(start, start + HEADER_LINES), separator);
      const missing = missingRoles(names).length;
      if (!missing) return { start, separator, names };
      if (missing < closest.missing && names.length > 1) closest = { missing, start, names };
    }
  }
  if (closest.names) throw missingColumns(closest.names, closest.start + 1);
  const start = Math.max(
    0,
    top.findIndex((line) => line.trim()),
  );
  throw new InputError(
    TREC.test(top[start])
      ? "this looks like a TREC file. Give those as --dense RUN --sparse RUN --qrels QRELS"
      : `no header in the first ${above} lines. A table needs the columns query, bm25, dense ` +
          "and relevant, separated by commas, semicolons or tabs",
    start + 1,
  );
}
