// What a sweep shows beyond chance. Mirrors measures/statistics.py.

const Z_95 = 1.959963984540054;
const T_95 = [12.706204736, 4.30265273, 3.182446305, 2.776445105, 2.570581836];

function differences(values, baseline) {
  return values.map((value, query) => {
    const difference = value - baseline[query];
    return Math.abs(difference) <= RULES.tolerance ? 0 : difference;
  });
}

/** The mean of `values - baseline`, with its 95% interval, which holds 0 if too few differ. */
function paired(values, baseline) {
  const changes = differences(values, baseline);
  const [size, gain] = [changes.length, mean(changes)];
  const deviation = Math.sqrt(sum(changes.map((change) => (change - gain) ** 2)) / (size - 1));
  const margin = size > 1 ? (t95(size - 1) * deviation) / Math.sqrt(size) : Infinity;
  const wins = changes.filter((change) => change > 0).length;
  const losses = changes.filter((change) => change < 0).length;
  const [low, high] = [Math.max(gain - margin, -1), Math.min(gain + margin, 1)];
  const tooFew = wins + losses < RULES.fewest_differing;
  const interval = tooFew ? [Math.min(low, 0), Math.max(high, 0)] : [low, high];
  return { gain, interval, wins, losses };
}

const significant = ({ interval: [low, high] }) => low > 0 || high < 0;

function t95(degrees) {
  if (degrees <= T_95.length) return T_95[degrees - 1];
  const z = Z_95;
  const terms = [
    z,
    (z ** 3 + z) / 4,
    (5 * z ** 5 + 16 * z ** 3 + 3 * z) / 96,
    (3 * z ** 7 + 19 * z ** 5 + 17 * z ** 3 - 15 * z) / 384,
    (79 * z ** 9 + 776 * z ** 7 + 1482 * z ** 5 - 1920 * z ** 3 - 945 * z) / 92160,
  ];
  return sum(terms.map((term, power) => term / degrees ** power));
}

/** For each value, whether it is as good as the highest. */
function tops(curve) {
  const floor = Math.max(...curve) - RULES.tolerance;
  return curve.map((value) => value >= floor);
}

/** The middle of the widest stretch of equally good steps; then nearest the centre, then lowest. */
function bestStep(curve) {
  const top = tops(curve);
  const middles = [];
  for (let step = 0; step < top.length; step++) {
    if (!top[step] || top[step - 1]) continue;
    const [low, high] = stretchAround(top, step);
    for (const middle of [(low + high) >> 1, (low + high + 1) >> 1]) {
      middles.push({ middle, width: high - low, offCentre: Math.abs(2 * middle - top.length + 1) });
    }
  }
  return middles.sort((a, b) => b.width - a.width || a.offCentre - b.offCentre)[0].middle;
}

/** The first and last step of the unbroken run of true flags that holds `step`. */
function stretchAround(flags, step) {
  let [low, high] = [step, step];
  while (flags[low - 1]) low--;
  while (flags[high + 1]) high++;
  return [low, high];
}

/** Each query's value at the step that is best on the folds that do not hold it. */
function crossValidated(values, names) {
  const folds = Math.min(RULES.folds, names.length);
  const fold = new Int32Array(names.length);
  range(names.length)
    .sort((a, b) => byCodePoint(names[a], names[b]))
    .forEach((query, place) => (fold[query] = place % folds));
  const chosen = range(folds).map((heldOut) => {
    const others = (column) => column.filter((_, query) => fold[query] !== heldOut);
    return bestStep(values.map((column) => mean(others(column)) || 0));
  });
  return Float64Array.from(fold, (heldOut, query) => values[chosen[heldOut]][query]);
}
