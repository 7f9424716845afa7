// Which column holds what, from the names in a header. Mirrors readers/header.py.

const ROLES = ["query", "doc", "sparse", "dense", "relevant"];
const REQUIRED = ["query", "sparse", "dense", "relevant"];
const LONGEST_NAME = 100;

/** Of two names for one role, the one in the lower group is the surer. */
const MEANINGS = new Map(
  Object.entries(RULES.columns).flatMap(([role, groups]) =>
    groups.flatMap((names, group) => {
      const shared = { role, group };
      return names.map((name) => [name, shared]);
    }),
  ),
);

const usualName = (role) => (role === "sparse" ? "bm25" : role);
const holdsNames = (role) => role === "query" || role === "doc";
const squashed = (name) =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
const namesADistance = (name) => RULES.distance_words.some((word) => squashed(name).includes(word));

function meaning(name) {
  if (name.length > LONGEST_NAME) return undefined;
  for (const key of [squashed(name), squashed(name.replace(/[(\[].*[)\]]/g, ""))]) {
    if (MEANINGS.has(key)) return MEANINGS.get(key);
    const once = withoutAFiller(key);
    const found = [...once, ...once.flatMap(withoutAFiller)]
      .map((shorter) => MEANINGS.get(shorter))
      .find((found) => found && !holdsNames(found.role));
    if (found) return found;
  }
}

function withoutAFiller(key) {
  const fillers = RULES.filler_words;
  return [
    ...fillers.filter((word) => key.endsWith(word)).map((word) => key.slice(0, -word.length)),
    ...fillers.filter((word) => key.startsWith(word)).map((word) => key.slice(word.length)),
  ];
}

function missingRoles(names) {
  const roles = new Set(names.map((name) => meaning(name)?.role));
  return REQUIRED.filter((role) => !roles.has(role));
}

/** Return each role's column, and notes on columns of scores or labels that were passed over. */
function chooseColumns(names, line) {
  const fitting = names
    .map((name, column) => ({ ...meaning(name), column }))
    .filter(({ role }) => role);
  const [columns, notes] = [{}, []];
  for (const [role, options] of Map.groupBy(fitting, ({ role }) => role)) {
    const [first, second] = options.sort((a, b) => a.group - b.group);
    columns[role] = first.column;
    if (!second) continue;
    const [chosen, other] = [quoted(names[first.column]), quoted(names[second.column])];
    if (second.group === first.group) {
      throw new InputError(
        `ambiguous columns: both ${chosen} and ${other} could be the ${usualName(role)} ` +
          "column. Rename or remove one",
        line,
      );
    }
    if (!holdsNames(role)) notes.push(`The column ${chosen} was used, and ${other} was not.`);
  }
  return { columns, notes };
}

function missingColumns(names, line) {
  const missing = missingRoles(names).map(usualName);
  const shown = names
    .slice(0, 12)
    .filter((name) => name.trim())
    .map(quoted)
    .join(", ");
  return new InputError(
    `missing column${missing.length > 1 ? "s" : ""}: ${missing.join(", ")}. Found ${shown || "none"}. ` +
      "A table needs query, bm25, dense and relevant, and may have doc",
    line,
  );
}
