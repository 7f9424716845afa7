// Made-up scores for an imaginary help centre, the same on every visit. Keyword search is good
// at the queries that name something exactly, and vector search at those that paraphrase.

const EXAMPLE_SUBJECTS = [
  "invoice",
  "backup",
  "calendar",
  "dashboard",
  "mailbox",
  "report",
  "workspace",
  "template",
  "contact list",
  "photo album",
  "timesheet",
  "survey",
];
const EXAMPLE_EXACT = ["% error E#", "% export to CSV", "% API status 429", "% SAML setting #"];
const EXAMPLE_PARAPHRASED = [
  "why is my % so slow",
  "get back a % I threw away",
  "let a colleague see my %",
  "my % looks wrong on a phone",
  "who changed this %",
  "stop getting mail about a %",
];

function exampleTable() {
  // Park and Miller's generator: its products stay exact in a double.
  let state = 2503;
  const uniform = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const noise = () => (uniform() + uniform() + uniform() - 1.5) * 2;

  const lines = ["query,doc,bm25,dense,relevant"];
  for (const subject of EXAMPLE_SUBJECTS) {
    for (const pattern of [...EXAMPLE_EXACT, ...EXAMPLE_PARAPHRASED]) {
      const query = pattern.replace("%", subject).replace("#", 100 + Math.floor(uniform() * 900));
      const [sparseLead, denseLead] = EXAMPLE_EXACT.includes(pattern) ? [2.2, 1.2] : [0.3, 2.3];
      const firstDoc = 100 + Math.floor(uniform() * 880);
      for (let index = 0; index < 12; index++) {
        const relevant = Number(index === 0);
        const sparse = 8 + 2 * (noise() + relevant * sparseLead);
        const dense = 0.55 + 0.07 * (noise() + relevant * denseLead);
        const scores = [sparse > 6 ? sparse.toFixed(1) : "", dense.toFixed(3)];
        lines.push([query, `d${firstDoc + index}`, ...scores, relevant].join(","));
      }
    }
  }
  return lines.join("\n") + "\n";
}
