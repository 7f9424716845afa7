// The best alpha, and how far to trust it. `report` is what `dat tune --json` prints.

/** Return the report, and the per-query values behind it for comparing two settings. */
function tune(scores, metric, steps) {
  const queries = scores.names.length;
  if (!queries) throw new InputError("no query has a label, so there is nothing to tune on");
  if (queries * steps > PAGE_LIMITS.queries_times_steps) {
    throw new InputError(
      `${queriesText(queries)} are too many for ${count(steps)} steps here. Use fewer steps, or dat tune`,
    );
  }
  const alphas = range(steps).map((step) => step / (steps - 1));
  const ks = RULES.rrf_ks;
  const values = sweepAlpha(scores, metric, [...alphas, 0.5]);
  const even = values.pop();
  const rrf = sweepRrf(scores, metric, ks);
  const [curve, rrfCurve] = [values.map(mean), rrf.map(mean)];
  const [best, bestK] = [bestStep(curve), bestRrfIndex(rrfCurve)];
  const near = values.map((column) => !significant(paired(values[best], column)));
  const heldOut = crossValidated(values, scores.names);
  const rrfLead = paired(rrf[bestK], values[best]);
  const [lowest, highest] = [Math.min(...curve), Math.max(...curve)];
  const report = {
    metric: metric.name,
    best_alpha: alphas[best],
    best_value: curve[best],
    curve: alphas.map((alpha, step) => ({ alpha, value: curve[step], near_best: near[step] })),
    queries,
    unreachable: countUnreachable(scores),
    skipped: scores.skipped,
    depth: { dense: depth(scores, scores.dense), sparse: depth(scores, scores.sparse) },
    shape: highest - lowest <= RULES.flat_share * highest ? "flat" : "peaked",
    alpha_range: stretchAround(near, best).map((step) => alphas[step]),
    even_value: mean(even),
    cross_validated:
      queries === 1
        ? null
        : {
            folds: Math.min(RULES.folds, queries),
            value: mean(heldOut),
            over_even: paired(heldOut, even),
            over_rrf: paired(heldOut, rrf[ks.indexOf(RULES.rrf_default_k)]),
          },
    rrf: {
      best_k: ks[bestK],
      best_value: rrfCurve[bestK],
      curve: ks.map((k, index) => ({ k, value: rrfCurve[index] })),
      over_best_alpha: queries === 1 ? null : rrfLead,
    },
    warnings: cautions(scores),
    code: code(alphas[best], rrfLead.interval[0] > 0 ? ks[bestK] : null),
  };
  const baselines = {
    even,
    best: values[best],
    sparse: values[0],
    dense: values.at(-1),
    rrf: rrf[bestK],
  };
  return { report, names: scores.texts ?? scores.names, values, best, baselines };
}

/** Of equally good k, the one nearest to the usual value, and then the lower. */
function bestRrfIndex(curve) {
  const top = tops(curve);
  const distance = (index) => Math.abs(RULES.rrf_ks[index] - RULES.rrf_default_k);
  return range(curve.length)
    .filter((index) => top[index])
    .sort((a, b) => distance(a) - distance(b))[0];
}

/** The most hits that a child has for one query. */
function depth({ names, starts }, { rank }) {
  const hits = (query) => candidateRows(starts, query).filter((row) => rank[row] !== ABSENT).length;
  return names.reduce((most, _, query) => Math.max(most, hits(query)), 0);
}

function code(bestAlpha, winningK) {
  const alpha = fixed(bestAlpha, 12).replace(/(?<!\.)0+$/, "");
  const policy = winningK === null ? `Fixed(${alpha})` : `RRF(k=${winningK})`;
  const children = "DATRetriever(dense=dense, sparse=sparse";
  return {
    with_judge: `${children}, judge=judge, prior_alpha=${alpha})`,
    without_judge: `${children}, policy=${policy})`,
  };
}
