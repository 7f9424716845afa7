// A report as figures, sentences and tables.

function showReport(report, title) {
  showFigures(report, title);
  setText(
    "summary",
    [shapeSentence(report), gainSentence(report), ...coverageSentences(report)].join(" "),
  );
  const onThisPage = (warning) =>
    warning.replaceAll("--dense-is-distance", "“Dense scores are distances”");
  byId("warnings").replaceChildren(
    ...report.warnings.map((warning) => element("li", {}, onThisPage(warning))),
  );
  setText("curve-title", `${title} by α`);
  showTables(report, title);
  const { with_judge, without_judge } = report.code;
  setText(
    "code",
    `from dat_integrations.policies import ${without_judge.includes("RRF(") ? "RRF" : "Fixed"}\n\n` +
      `# Without a judge\nretriever = ${without_judge}\n\n# With one\nretriever = ${with_judge}`,
  );
  setText("copy", "Copy");
}

function showFigures(
  { best_alpha, best_value, alpha_range, even_value, cross_validated, rrf },
  title,
) {
  const [low, high] = alpha_range.map(alphaText);
  setText("best-alpha", alphaText(best_alpha));
  setText(
    "alpha-range",
    low === high ? "the next steps are worse" : `no clear loss, ${low} to ${high}`,
  );
  setText("value-title", `${title} there`);
  setText("best-value", fixed(best_value));
  setText("even-value", `${fixed(even_value)} at α = 0.5`);
  const gain = cross_validated?.over_even;
  setText("gain", gain ? signed(gain.gain) : "–");
  setText(
    "gain-range",
    gain ? `95%: ${signed(gain.interval[0])} to ${signed(gain.interval[1])}` : "needs more queries",
  );
  setText("rrf-value", fixed(rrf.best_value));
  const [from, to] = rrf.over_best_alpha?.interval ?? [0, 0];
  setText(
    "rrf-k",
    `k = ${rrf.best_k}, ${from > 0 ? "clearly better" : to < 0 ? "clearly worse" : "no clear gap"}`,
  );
}

function shapeSentence({ shape, best_value, curve }) {
  const loss = fixed(best_value - Math.min(...curve.map((point) => point.value)));
  return shape === "flat"
    ? `The curve is flat: α hardly matters here, and the worst loses ${loss}.`
    : `The curve is peaked: the worst α loses ${loss}.`;
}

function gainSentence({ cross_validated }) {
  if (!cross_validated) return "One query is too few to estimate the gain.";
  const [low, high] = cross_validated.over_even.interval;
  const verdict = low > 0 ? "a real gain over" : high < 0 ? "less than with" : "no clear gain over";
  return `On new queries expect about ${fixed(cross_validated.value)}, ${verdict} the even blend.`;
}

function* coverageSentences({ unreachable, skipped }) {
  if (unreachable) {
    yield `Counted as 0, with no relevant document among the candidates: ${queriesText(unreachable)}.`;
  }
  if (skipped) yield `Skipped, with no labels: ${queriesText(skipped)}.`;
}

function showTables({ curve, best_alpha, best_value, rrf }, title) {
  const digits = 100 % (curve.length - 1) === 0 ? 2 : 3;
  const cells = (value) => [fixed(value), value === best_value ? "" : signed(value - best_value)];
  fillTable(
    "sensitivity",
    ["α", title, "Against the best"],
    curve.map(({ alpha, value, near_best }) => {
      const [name, mark] =
        alpha === best_alpha ? ["near best", " best"] : near_best ? ["near", " *"] : ["", ""];
      return tableRow(name, fixed(alpha, digits) + mark, cells(value));
    }),
  );
  fillTable(
    "rrf",
    ["k", title, "Against the best α"],
    rrf.curve.map(({ k, value }) =>
      k === rrf.best_k
        ? tableRow("best", `${k} best`, cells(value))
        : tableRow("", k, cells(value)),
    ),
  );
}

function fillTable(id, header, rows) {
  const headings = header.map((text) => element("th", { scope: "col" }, text));
  byId(id).replaceChildren(
    element("thead", {}, element("tr", {}, ...headings)),
    element("tbody", {}, ...rows),
  );
}

function tableRow(name, heading, cells) {
  return element(
    "tr",
    { class: name },
    element("th", { scope: "row" }, heading),
    ...cells.map((text) => element("td", {}, text)),
  );
}
