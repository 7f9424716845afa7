// A metric for every query at every alpha or k. Mirrors measures/sweep.py.

const PRECISION = 1e12;

/** Return `values[step][query]`. */
function sweepAlpha(scores, metric, alphas) {
  const [dense, sparse] = [scores.dense.share, scores.sparse.share];
  const fusion = (row, alpha) => alpha * dense[row] + (1 - alpha) * sparse[row];
  return sweep(scores, metric, fusion, alphas, (alpha) => alpha >= 0.5);
}

function sweepRrf(scores, metric, ks) {
  const [dense, sparse] = [scores.dense.rank, scores.sparse.rank];
  const vote = (rank, k) => (rank === ABSENT ? 0 : 1 / (k + rank));
  const fusion = (row, k) => vote(dense[row], k) + vote(sparse[row], k);
  return sweep(scores, metric, fusion, ks, () => true);
}

function sweep(scores, metric, fusion, parameters, denseBreaksTies) {
  const { names, starts, gain, dense, sparse, relevant, relevantStarts } = scores;
  const values = parameters.map(() => new Float64Array(names.length));
  for (let query = 0; query < names.length; query++) {
    const rows = candidateRows(starts, query);
    if (!rows.some((row) => gain[row] > 0)) continue;
    const labels = relevant.slice(relevantStarts[query], relevantStarts[query + 1]);
    const denseFirst = inTieOrder(rows, dense.rank, sparse.rank, gain);
    const sparseFirst = inTieOrder(rows, sparse.rank, dense.rank, gain);
    const fused = new Float64Array(rows.length);
    parameters.forEach((parameter, step) => {
      const order = denseBreaksTies(parameter) ? denseFirst : sparseFirst;
      for (let place = 0; place < order.length; place++) {
        fused[place] = roundHalfEven(fusion(order[place], parameter) * PRECISION);
      }
      let found = relevantRanks(fused, order, gain).filter(({ rank }) => rank <= metric.cutoff);
      if (scores.document) found = bestChunks(found, scores.document);
      values[step][query] = metric.of(found, labels, metric.cutoff);
    });
  }
  return values;
}

/** Of the chunks of one labelled document, only the best ranked gains. */
function bestChunks(found, documentOf) {
  const seen = new Set();
  return found.filter(({ row }) => !seen.has(documentOf[row]) && seen.add(documentOf[row]));
}

/** Order by one child's rank, then the other's, then with the more relevant document last. */
function inTieOrder(rows, first, second, gain) {
  return rows.toSorted((a, b) => first[a] - first[b] || second[a] - second[b] || gain[a] - gain[b]);
}

/**
 * The rank and gain of each relevant candidate, best first. Only these are sorted: each of the
 * others is placed among them by bisection.
 */
function relevantRanks(fused, order, gain) {
  const before = (a, b) => fused[b] - fused[a] || a - b;
  const places = [];
  for (let place = 0; place < order.length; place++) if (gain[order[place]] > 0) places.push(place);
  places.sort(before);
  const between = new Array(places.length + 1).fill(0);
  for (let place = 0; place < order.length; place++) {
    let low = 0;
    for (let high = places.length; low < high;) {
      const middle = (low + high) >> 1;
      if (before(places[middle], place) < 0) low = middle + 1;
      else high = middle;
    }
    between[low]++;
  }
  let rank = 0;
  return places.map((place, index) => ({
    rank: (rank += between[index]),
    row: order[place],
    gain: gain[order[place]],
  }));
}
