// Ranking metrics, from where the relevant documents stand. Mirrors measures/metrics.py.

/** `found` is the relevant candidates within the cutoff, best first; `labels` all gains, likewise. */
const METRICS = {
  mrr: { title: "MRR", of: (found) => (found.length ? 1 / found[0].rank : 0) },
  hit: { title: "Hit", of: (found) => (found.length ? 1 : 0) },
  p: { title: "P", of: (found, labels, cutoff) => found.length / cutoff },
  recall: { title: "Recall", of: (found, labels) => found.length / labels.length },
  ndcg: {
    title: "nDCG",
    of(found, labels, cutoff) {
      const ideal = labels.slice(0, cutoff).map((gain, place) => ({ gain, rank: place + 1 }));
      return discounted(found) / discounted(ideal);
    },
  },
};

function parseMetric(name) {
  const [kind, cutoff] = name.split("@");
  return {
    name,
    title: METRICS[kind].title + name.slice(kind.length),
    cutoff: cutoff ? Number(cutoff) : Infinity,
    of: METRICS[kind].of,
  };
}

function discounted(found) {
  return found.reduce((total, { gain, rank }) => total + gain / Math.log2(rank + 1), 0);
}
