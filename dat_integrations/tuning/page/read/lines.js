// A table's text as lines and cells. Mirrors readers/lines.py and the rules of Python's csv module.

function splitLines(text) {
  const lines = text.split(/\r\n?|\n/, PAGE_LIMITS.lines + 2);
  if (lines.at(-1) === "") lines.pop();
  if (lines.length > PAGE_LIMITS.lines) {
    throw new InputError(
      `longer than this page’s limit of ${count(PAGE_LIMITS.lines)} lines. dat tune reads more`,
    );
  }
  const limit = RULES.limits.line_characters;
  const long = lines.findIndex((line) => line.length > limit);
  if (long >= 0) {
    throw new InputError(
      `the line is longer than the limit of ${count(limit)} characters`,
      long + 1,
    );
  }
  return lines;
}

/** The cells of the first row, forgiving stray quotes. */
const splitCells = (lines, separator) => readRow(lines, 0, separator, false).cells;

/** Yield each row's cells with the line on which it starts. */
function* records(lines, start, separator) {
  for (let index = start; index < lines.length;) {
    let { cells, last } = readRow(lines, index, separator, true);
    if (!cells) {
      // Within one line, text after a closing quote is harmless: "exact phrase" and more.
      // Across lines it means that a stray quote has swallowed rows.
      if (last > index || lines[index].split('"').length % 2 === 0) {
        throw new InputError(
          'a quote (") opens here and is not closed at the end of a cell. Remove it, or ' +
            'write it twice ("") within a quoted cell',
          index + 1,
        );
      }
      cells = splitCells([lines[index]], separator);
    }
    yield [index + 1, cells];
    index = last + 1;
  }
}

/** One row and the index of its last line. If `strict`, a misplaced quote gives no cells. */
function readRow(lines, index, separator, strict) {
  const cells = [];
  let line = lines[index];
  if (!line) return { cells, last: index };
  for (let at = 0; at <= line.length;) {
    while (line[at] === " ") at++;
    let cell = "";
    const isQuoted = line[at] === '"';
    // Each turn reads from one quote to the next, so a doubled quote makes another turn.
    while (isQuoted && line[at] === '"') {
      let close = line.indexOf('"', ++at);
      while (close < 0) {
        cell += line.slice(at) + "\n";
        if (index + 1 === lines.length)
          return { cells: strict ? null : [...cells, cell], last: index };
        [line, at] = [lines[++index], 0];
        close = line.indexOf('"');
      }
      cell += line.slice(at, line[close + 1] === '"' ? close + 1 : close);
      at = close + 1;
    }
    const next = line.indexOf(separator, at);
    const end = next < 0 ? line.length : next;
    if (strict && isQuoted && end > at) return { cells: null, last: index };
    cells.push(cell + line.slice(at, end));
    at = end + 1;
  }
  return { cells, last: index };
}
