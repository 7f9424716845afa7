// Which queries gain and lose most when one setting replaces another.

const NAME_CHARACTERS = 200;

function movers({ names, values, baselines }, step, baseline, shown) {
  const [after, before] = [values[step], baselines[baseline]];
  const changes = differences(after, before);
  const side = (sign) => {
    const queries = range(names.length)
      .filter((query) => sign * changes[query] > 0)
      .sort((a, b) => sign * (changes[b] - changes[a]));
    const largest = queries.slice(0, shown).map((query) => ({
      name: oneLine(names[query], NAME_CHARACTERS),
      before: before[query],
      after: after[query],
    }));
    return { total: queries.length, largest };
  };
  return { step, gain: mean(changes), wins: side(1), losses: side(-1) };
}
