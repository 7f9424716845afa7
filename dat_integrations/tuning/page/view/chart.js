// The curve, drawn at the size it is shown so that its labels stay legible on a phone.

const MARGIN = { top: 24, right: 16, bottom: 24, left: 48 };

class Chart {
  #report = null;
  #step = 0;

  constructor(svg, onPick) {
    this.svg = svg;
    new ResizeObserver(() => this.#draw()).observe(svg);
    const pick = (event) => {
      const { left, width } = svg.getBoundingClientRect();
      const share = (event.clientX - left - MARGIN.left) / (width - MARGIN.left - MARGIN.right);
      onPick(Math.round(Math.min(1, Math.max(0, share)) * (this.#report.curve.length - 1)));
    };
    // Mouse events, which a tap also sends, and a finger that scrolls past does not.
    svg.addEventListener("mousedown", pick);
    svg.addEventListener("mousemove", (event) => event.buttons && pick(event));
  }

  show(report, step) {
    this.#report = report;
    this.#step = step;
    this.#draw();
  }

  #draw() {
    const { width, height } = this.svg.getBoundingClientRect();
    if (!this.#report || !width) return;
    const { curve, best_alpha, best_value, rrf, alpha_range } = this.#report;
    const ticks = roundTicks([...curve.map((point) => point.value), rrf.best_value]);
    const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
    const x = (alpha) => MARGIN.left + alpha * (right - MARGIN.left);
    const y = (value) =>
      bottom - ((value - ticks[0]) / (ticks.at(-1) - ticks[0])) * (bottom - MARGIN.top);
    const across = (name, value) =>
      shape("line", { class: name, x1: x(0), x2: x(1), y1: y(value), y2: y(value) });
    const label = (text, x, y, anchor, name = "") =>
      shape("text", { class: name, x, y, "text-anchor": anchor }, text);

    // Padded, so that a range of one step still shows.
    const [from, to] = [
      Math.max(x(0), x(alpha_range[0]) - 4),
      Math.min(x(1), x(alpha_range[1]) + 4),
    ];
    const chosen = curve[this.#step];
    const [cx, cy] = [x(chosen.alpha), y(chosen.value)];
    const anchor = best_alpha < 0.1 ? "start" : best_alpha > 0.9 ? "end" : "middle";
    this.svg.replaceChildren(
      shape("rect", {
        class: "band",
        x: from,
        width: to - from,
        y: MARGIN.top,
        height: bottom - MARGIN.top,
      }),
      ...ticks.map((tick) => across("grid", tick)),
      ...ticks.map((tick) => label(fixed(tick, 2), x(0) - 10, y(tick) + 4, "end")),
      ...[0, 0.2, 0.4, 0.6, 0.8, 1].map((alpha) =>
        label(String(alpha), x(alpha), height - 5, "middle"),
      ),
      across("rrf", rrf.best_value),
      shape("polyline", {
        class: "curve",
        points: curve.map(({ alpha, value }) => `${x(alpha)},${y(value)}`).join(" "),
      }),
      shape("path", { class: "cursor", d: `M${cx},${bottom}V${Math.min(bottom, cy + 7)}` }),
      shape("circle", { class: "best", cx: x(best_alpha), cy: y(best_value), r: 5.5 }),
      shape("circle", { class: "cursor", cx, cy, r: 7 }),
      label(
        `best ${alphaText(best_alpha)}`,
        x(best_alpha),
        y(best_value) - 13,
        anchor,
        "best-label",
      ),
    );
  }
}

/** Round values that enclose these, at least 0.04 apart in all so that noise does not look steep. */
function roundTicks(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const gap = [0.01, 0.02, 0.05, 0.1, 0.2].find((gap) => high - low <= gap * 5);
  let [first, last] = [Math.floor(low / gap + 1e-9), Math.ceil(high / gap - 1e-9)];
  while (last - first < 4) {
    if (first > 0) first--;
    else last++;
  }
  return Array.from({ length: last - first + 1 }, (_, index) => (first + index) * gap);
}
