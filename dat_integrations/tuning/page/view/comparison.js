// The slider's alpha, and the queries that win and lose there.

const FIRST_SHOWN = 5;
const MOST_SHOWN = 320;

function showChosen({ curve }, title, step) {
  const [alpha, value] = [alphaText(curve[step].alpha), fixed(curve[step].value)];
  Object.assign(byId("alpha"), { max: curve.length - 1, value: step });
  byId("alpha").setAttribute("aria-valuetext", `alpha ${alpha}, ${title} ${value}`);
  setText("chosen", `α = ${alpha} gives ${value}`);
  setText("chosen-alpha", alpha);
}

function showMovers({ queries }, { gain, wins, losses }, shown) {
  const same = queries - wins.total - losses.total;
  setText(
    "tally",
    same === queries
      ? "No query changes. Move the slider, or compare against something else."
      : `${count(wins.total)} better, ${count(losses.total)} worse, ${count(same)} unchanged: ${signed(gain)} on average.`,
  );
  showSide("wins", "win", wins, queries);
  showSide("losses", "loss", losses, queries);
  const longest = Math.max(wins.total, losses.total);
  byId("more-row").hidden = longest <= FIRST_SHOWN;
  setText("more", shown < Math.min(longest, MOST_SHOWN) ? "Show more" : "Show fewer");
}

function showSide(id, name, { total, largest }, queries) {
  const heading = id === "wins" ? "Wins" : "Losses";
  const part = largest.length < total ? `the largest ${largest.length} of ` : "";
  setText(`${id}-title`, `${heading}: ${part}${total ? count(total) : "none"}`);
  byId(`${id}-bar`).style.width = `${(100 * total) / queries}%`;
  byId(id).replaceChildren(
    ...largest.map((query) =>
      element(
        "li",
        {},
        element("bdi", {}, query.name),
        element("span", { class: name }, `${fixed(query.before, 2)} → ${fixed(query.after, 2)}`),
      ),
    ),
  );
}
