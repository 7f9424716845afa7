// Input that the user can correct. Mirrors core/errors.py and core/display.py.

class InputError extends Error {
  constructor(cause, line = null) {
    super(oneLine(cause, 1000));
    this.line = line;
  }
}

/** Text on one line of at most `limit` characters, without controls or direction overrides. */
function oneLine(text, limit) {
  const line = text.replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, " ").trim();
  const characters = Array.from(line.slice(0, 2 * limit + 1));
  return characters.length <= limit
    ? line
    : characters
        .slice(0, limit - 1)
        .join("")
        .trimEnd() + "…";
}

/** A user's cell, short and safe enough for a message. */
const quoted = (text) => `'${oneLine(text.slice(0, 1000), 60)}'`;

function tooLarge() {
  return new InputError(
    `larger than this page’s limit of ${PAGE_LIMITS.bytes / 1e6} MB. dat tune reads more`,
  );
}
