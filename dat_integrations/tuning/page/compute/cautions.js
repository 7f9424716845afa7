// Reasons to doubt a result. Mirrors labelled/cautions.py.

function cautions(scores) {
  const [found, say, queries] = [[...scores.notes], RULES.warnings, scores.names.length];
  if (queries < RULES.few_queries) {
    found.push(
      say.few_queries.replace("{queries}", queries).replace("{few_queries}", RULES.few_queries),
    );
  }
  if (countUnreachable(scores) === queries) found.push(say.nothing_relevant);
  else if (scores.gain.every((gain) => gain > 0)) found.push(say.all_relevant);
  for (const child of ["dense", "sparse"]) {
    if (scores[child].rank.every((rank) => rank === ABSENT))
      found.push(say.no_hits.replace("{child}", child));
  }
  if (looksReversed(scores, scores.dense)) {
    found.push(scores.denseIsDistance ? say.distance_reversed : say.dense_reversed);
  }
  if (looksReversed(scores, scores.sparse)) found.push(say.sparse_reversed);
  return found;
}

/** A sign test over the queries: do a child's relevant hits score below its other hits? */
function looksReversed({ names, starts, gain }, { share, rank }) {
  const meanShare = (rows) => rows.reduce((total, row) => total + share[row], 0) / rows.length;
  let [below, above] = [0, 0];
  for (let query = 0; query < names.length; query++) {
    const hits = candidateRows(starts, query).filter((row) => rank[row] !== ABSENT);
    const lead =
      meanShare(hits.filter((row) => gain[row] > 0)) -
      meanShare(hits.filter((row) => gain[row] <= 0));
    if (lead < -RULES.tolerance) below++;
    if (lead > RULES.tolerance) above++;
  }
  return below - above > RULES.reversed_z * Math.sqrt(below + above);
}
