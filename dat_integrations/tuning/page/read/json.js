// JSON as Python reads it. JSON.parse will not do: it refuses the NaN that Python writes for an
// empty score, rounds long ids so that two documents become one, and does not say where a fault is.

const JSON_SPACE = /[ \t\r\n]*/y;
const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/y;
const JSON_WORD = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|null|NaN|-?Infinity/y;
const JSON_DEPTH = 1000;
const PYTHON_SPELLING = { true: "True", false: "False", null: "" };

/** Objects become Maps, lists arrays of `[line, item]`, and every other value its text. */
class JSONReader {
  #at = 0;

  constructor(text, line) {
    this.text = text;
    this.line = line;
  }

  whole() {
    const value = this.#value(0);
    if (this.#peek()) throw this.#fault("Extra data");
    return value;
  }

  #value(depth) {
    if (depth > JSON_DEPTH) {
      throw new InputError(
        `JSON nested past the limit of about ${count(JSON_DEPTH)} levels`,
        this.line,
      );
    }
    const next = this.#peek();
    if (next === '"') return this.#string();
    if (next === "[") return this.#members("]", () => this.#item(depth + 1));
    if (next === "{") return new Map(this.#members("}", () => this.#property(depth + 1)));
    const word = this.#take(JSON_WORD);
    if (!word) throw this.#fault("Expecting value");
    return PYTHON_SPELLING[word] ?? word;
  }

  #members(close, readOne) {
    this.#at++;
    const members = [];
    if (this.#skip(close)) return members;
    do members.push(readOne());
    while (this.#skip(","));
    if (!this.#skip(close)) throw this.#fault("Expecting ',' delimiter");
    return members;
  }

  #item(depth) {
    this.#peek();
    return [this.line, this.#value(depth)];
  }

  #property(depth) {
    if (this.#peek() !== '"')
      throw this.#fault("Expecting property name enclosed in double quotes");
    const name = this.#string();
    if (!this.#skip(":")) throw this.#fault("Expecting ':' delimiter");
    return [name, this.#value(depth)];
  }

  #string() {
    try {
      return JSON.parse(this.#take(JSON_STRING));
    } catch {
      throw this.#fault("A string is not closed, or holds a bad escape or control character");
    }
  }

  /** The next character that is not space. */
  #peek() {
    if (this.text[this.#at] <= " ") this.line += this.#take(JSON_SPACE).split("\n").length - 1;
    return this.text[this.#at];
  }

  #skip(character) {
    const found = this.#peek() === character;
    if (found) this.#at++;
    return found;
  }

  #take(pattern) {
    pattern.lastIndex = this.#at;
    const taken = pattern.exec(this.text)?.[0] ?? "";
    this.#at += taken.length;
    return taken;
  }

  #fault(what) {
    const column = this.#at - this.text.slice(0, this.#at).lastIndexOf("\n");
    return new InputError(`not valid JSON: ${what} (column ${column})`, this.line);
  }
}
