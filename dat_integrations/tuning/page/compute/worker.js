// The worker's entry. It keeps the last input and sweep, so moving the slider repeats neither.

let scoresFor = null;
let tuned = null;

onmessage = ({ data: request }) => {
  try {
    postMessage(answer(request));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    postMessage({ problem: { cause: error.message, line: error.line } });
  }
};

/** `input` and `options` are given when they have changed; a `step` of null means the best. */
function answer({ input, options, step, baseline, shown }) {
  const reply = {};
  if (input) scoresFor = read(input);
  if (options) {
    const metric = parseMetric(options.metric);
    tuned = tune(scoresFor(options.denseIsDistance), metric, options.steps);
    Object.assign(reply, { report: tuned.report, title: metric.title });
  }
  return { ...reply, movers: movers(tuned, step ?? tuned.best, baseline, shown) };
}

function read({ text, embedded }) {
  if (embedded) {
    const scores = JSON.parse(embedded);
    return (denseIsDistance) => scoresFromEmbedded(scores, denseIsDistance);
  }
  const rows = readTable(text);
  return (denseIsDistance) => scoresFromRows(rows, denseIsDistance);
}
