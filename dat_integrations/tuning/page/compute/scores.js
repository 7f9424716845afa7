// Both children's scores as columns, one row per candidate. Mirrors measures/scores.py.

const ABSENT = 2 ** 31 - 1;

/** Build from raw scores in any order. `query` indexes `names`, and NaN is an empty cell. */
function scoresFromRows(
  { names, query, dense, sparse, gain, notes, namedDistance },
  denseIsDistance,
) {
  const rowsOf = names.map(() => []);
  query.forEach((owner, row) => rowsOf[owner].push(row));
  const kept = range(names.length)
    .filter((owner) => rowsOf[owner].some((row) => !Number.isNaN(gain[row])))
    .sort((a, b) => byCodePoint(names[a], names[b]));

  const [rows, starts, relevant, relevantStarts] = [[], [0], [], [0]];
  for (const owner of kept) {
    const gains = [];
    for (const row of rowsOf[owner]) {
      if (!Number.isNaN(dense[row]) || !Number.isNaN(sparse[row])) rows.push(row);
      if (gain[row] > 0) gains.push(gain[row]);
    }
    for (const value of gains.sort((a, b) => b - a)) relevant.push(value);
    starts.push(rows.length);
    relevantStarts.push(relevant.length);
  }
  const sign = denseIsDistance ? -1 : 1;
  return {
    names: kept.map((owner) => names[owner]),
    starts,
    dense: normalisedAndRanked(
      Float64Array.from(rows, (row) => sign * dense[row]),
      starts,
    ),
    sparse: normalisedAndRanked(
      Float64Array.from(rows, (row) => sparse[row]),
      starts,
    ),
    gain: Float64Array.from(rows, (row) => (gain[row] > 0 ? gain[row] : 0)),
    relevant,
    relevantStarts,
    skipped: names.length - kept.length,
    notes: namedDistance && !denseIsDistance ? [...notes, RULES.warnings.named_distance] : notes,
    denseIsDistance,
  };
}

/** Scores that Python has normalised already, with the dense side turned round if need be. */
function scoresFromEmbedded(scores, denseIsDistance) {
  if (denseIsDistance === scores.denseIsDistance) return scores;
  const { share, rank } = scores.dense;
  const turned = Float64Array.from(share, (value, row) => (rank[row] === ABSENT ? NaN : -value));
  const notes = scores.notes.filter((note) => note !== RULES.warnings.named_distance);
  return { ...scores, dense: normalisedAndRanked(turned, scores.starts), notes, denseIsDistance };
}

/** Min-max within each query. Equal scores share a rank (1, 1, 3). */
function normalisedAndRanked(raw, starts) {
  const share = new Float64Array(raw.length);
  const rank = new Int32Array(raw.length).fill(ABSENT);
  for (let query = 0; query < starts.length - 1; query++) {
    const rows = candidateRows(starts, query)
      .filter((row) => !Number.isNaN(raw[row]))
      .sort((a, b) => raw[b] - raw[a]);
    const [first, last] = [raw[rows[0]], raw[rows.at(-1)]];
    rows.forEach((row, place) => {
      const above = rows[place - 1];
      share[row] = first > last ? (raw[row] - last) / (first - last) : 1;
      rank[row] = place > 0 && raw[row] === raw[above] ? rank[above] : place + 1;
    });
  }
  return { share, rank };
}

const candidateRows = (starts, query) => range(starts[query + 1] - starts[query], starts[query]);

function countUnreachable({ names, starts, gain }) {
  const reachable = (query) => candidateRows(starts, query).some((row) => gain[row] > 0);
  return range(names.length).filter((query) => !reachable(query)).length;
}
