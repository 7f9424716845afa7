// Columns of scores and labels as numbers, whichever way a file writes its decimals. A cell such as
// 1,234 is read by what the rest of its column shows, and then the other columns.
// Mirrors readers/numbers.py.

const OTHER_MARK = { ",": ".", ".": "," };
const EMPTY_WORDS = new Map(RULES.empty_words.map((word) => [word, NaN]));
const LABEL_WORDS = new Map([
  ...EMPTY_WORDS,
  ...RULES.yes_words.map((word) => [word, 1]),
  ...RULES.no_words.map((word) => [word, 0]),
]);

/** Compile for each mark M, with O as the other. */
function perMark(pattern) {
  const compiled = ([mark, other]) => [
    mark,
    new RegExp(pattern.replaceAll("M", `\\${mark}`).replaceAll("O", `\\${other}`)),
  ];
  return Object.fromEntries(Object.entries(OTHER_MARK).map(compiled));
}

const UNSURE = String.raw`[-+−(']?[1-9]\d{0,2}M\d{3}[-)%]?$`;
const AMBIGUOUS = perMark(`^${UNSURE}`);
const DECIMAL = perMark(String.raw`^(?!${UNSURE})[^M]*M\d[^.,]*$`);
const THOUSANDS = perMark(String.raw`\dM\d{3}O\d`);
const UNMARKED = /^[-+−]?[1-9]\d*$/;
const GROUPED = /^[1-9]\d{0,2}([ ',.’])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?$/;
const PLAIN = /^(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?$/;

/** Read columns of `{title, labels, cells}`. NaN is an empty cell. */
function readNumbers(columns, lines) {
  if (!columns.some(({ cells }) => cells.some((cell) => cell.includes(",")))) {
    return columns.map((column) => readColumn(column, "", lines));
  }
  const decimals = columns.map((column) => marks(column, DECIMAL));
  return columns.map((column, index) =>
    readColumn(column, thousandsMark(column, decimals[index], decimals.join(""), lines), lines),
  );
}

/** The marks for which some cell matches, as a string. */
function marks({ cells }, patterns) {
  return Object.keys(patterns)
    .filter((mark) => cells.some((cell) => patterns[mark].test(cell)))
    .join("");
}

/** The mark that stands for thousands in this column's ambiguous cells, if one does. */
function thousandsMark(column, decimals, inFile, lines) {
  const ambiguous = marks(column, AMBIGUOUS);
  let thousands = "";
  for (const mark of ambiguous) {
    if (decimals === mark) continue;
    if (decimals === OTHER_MARK[mark] && marks(column, THOUSANDS).includes(mark)) {
      thousands = mark;
      continue;
    }
    if (!decimals && ambiguous === mark) {
      // If every cell has the mark, the two readings differ by a scale, which changes nothing.
      if (inFile.includes(mark) || !column.cells.some((cell) => UNMARKED.test(cell))) continue;
      if (mark === "." && !inFile) continue;
    }
    const row = column.cells.findIndex((cell) => AMBIGUOUS[mark].test(cell));
    throw new InputError(
      `the ${column.title} ${quoted(column.cells[row])} is ambiguous: its '${mark}' could mark ` +
        "decimals or thousands. Save the numbers with one decimal mark and no thousands " +
        "separators",
      lines[row],
    );
  }
  return thousands;
}

function readColumn(column, thousands, lines) {
  const words = column.labels ? LABEL_WORDS : EMPTY_WORDS;
  const limit = column.labels ? RULES.limits.label : RULES.limits.score;
  return Float64Array.from(column.cells, (cell, row) => {
    if (thousands && AMBIGUOUS[thousands].test(cell)) cell = cell.replace(thousands, "");
    const value = PLAIN.test(cell) ? Number(cell.replace(",", ".")) : readNumber(cell, words);
    if (Math.abs(value) > limit) throw new InputError(numberFault(column, cell, limit), lines[row]);
    return value;
  });
}

/** Infinity stands for a cell that cannot be read. */
function readNumber(cell, words) {
  let text = asAscii(cell).trim().toLowerCase();
  if (words.has(text)) return words.get(text);
  // Spreadsheets keep a number as text by a leading ', and accountants write -1 as (1) or 1-.
  text = text.replace(/^'/, "");
  let factor = 1;
  if (text.startsWith("(") && text.endsWith(")")) [text, factor] = [text.slice(1, -1), -1];
  else if (/^[-+]/.test(text)) [text, factor] = [text.slice(1), text[0] === "-" ? -1 : 1];
  else if (text.endsWith("-")) [text, factor] = [text.slice(0, -1), -1];
  if (text.endsWith("%")) [text, factor] = [text.slice(0, -1).trimEnd(), factor * 100];
  if (!PLAIN.test(text)) {
    const grouped = GROUPED.exec(text);
    // 12.345.678 is what a decimal-comma spreadsheet makes of 12.345678: the point is lost.
    if (!grouped || (grouped[1] === "." && !grouped[2])) return Infinity;
    text = text.replaceAll(grouped[1], "");
  }
  return Number(text.replace(",", ".")) / factor;
}

/** Full-width forms, other scripts' digits, the minus sign and no-break spaces. */
function asAscii(cell) {
  return cell
    .replace(/[！-～\u00a0\u2009\u202f]/g, (character) => character.normalize("NFKC"))
    .replace(/(?![0-9])\p{Nd}/gu, digitValue)
    .replaceAll("−", "-");
}

/** Unicode puts each script's digits in one run, from zero. */
function digitValue(digit) {
  let below = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint(digit.codePointAt(0) - below - 1))) below++;
  return below % 10;
}

function numberFault({ title, labels }, cell, limit) {
  const what = `the ${title} ${quoted(cell)}`;
  if (Number.isFinite(readNumber(cell, new Map()))) {
    return `${what} is past the limit of ${labels ? count(limit) : limit}`;
  }
  if (labels) return `${what} is not a number, yes, no, true or false`;
  if (/^-?\d{1,3}(\.\d{3}){2,}$/.test(cell)) {
    return (
      `${what} is not a number. A spreadsheet may have taken its decimal point for a ` +
      "thousands separator; import the scores again"
    );
  }
  const finite = /^[-+]?(inf|infinity|nan|[\d.]+e\+?\d+)$/i.test(cell) ? "finite " : "";
  return `${what} is not a ${finite}number. Leave the cell empty if the child did not return the document`;
}
