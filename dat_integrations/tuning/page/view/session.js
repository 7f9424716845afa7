// What the page shows, kept in step with what the user has asked for.

class Session {
  #calculator = new Calculator();
  #chart = new Chart(byId("chart"), (step) => this.choose(step));
  #input = null;
  #name = "";
  #step = null;
  #shown = FIRST_SHOWN;
  #answer = null;
  #stale = new Set();
  #busy = false;

  /** `onProblem` is told of each failure, and given null when there is none any longer. */
  constructor(onProblem) {
    this.onProblem = onProblem;
  }

  /** Take `{text}` or `{embedded}`, with a name for it; or null, to show nothing. */
  load(input, name = "") {
    [this.#input, this.#name, this.#step, this.#shown] = [input, name, null, FIRST_SHOWN];
    if (!input) this.#showNothing(null);
    this.#refresh("input", "options");
  }

  retune() {
    this.#step = null;
    this.#refresh("options");
  }

  choose(step) {
    this.#step = step;
    this.#showStep(step);
    this.compare();
  }

  compare() {
    this.#refresh("movers");
  }

  showMore() {
    this.#shown = byId("more").textContent === "Show more" ? this.#shown * 4 : FIRST_SHOWN;
    this.compare();
  }

  /** Changes made while the worker is busy are merged into its next request. */
  async #refresh(...parts) {
    for (const part of parts) this.#stale.add(part);
    if (this.#busy) return;
    this.#busy = true;
    while (this.#input && this.#stale.size) {
      const request = this.#nextRequest();
      if (request.options) {
        byId("results").ariaBusy = true;
        setText("status", "Working…");
      }
      const answer = await this.#calculator.ask(request);
      if (this.#stale.has("input")) continue;
      if (answer.problem) this.#showNothing(answer.problem);
      else this.#show(answer);
    }
    byId("results").ariaBusy = this.#busy = false;
  }

  #nextRequest() {
    // After a problem the worker holds nothing that can be built on.
    const fresh = this.#stale.has("input") || !this.#answer;
    const options = fresh || this.#stale.has("options") ? chosenOptions() : null;
    this.#stale.clear();
    const baseline = byId("baseline").value;
    return {
      input: fresh ? this.#input : null,
      options,
      step: this.#step,
      baseline,
      shown: this.#shown,
    };
  }

  #show(answer) {
    if (answer.report) {
      const { report, title } = (this.#answer = answer);
      this.onProblem(null);
      [byId("guide").hidden, byId("results").hidden] = [true, false];
      showReport(report, title);
      setText(
        "status",
        `${this.#name}${queriesText(report.queries)}, best α ${alphaText(report.best_alpha)}.`,
      );
    }
    this.#showStep(this.#step ?? answer.movers.step);
    showMovers(this.#answer.report, answer.movers, this.#shown);
  }

  #showStep(step) {
    const { report, title } = this.#answer;
    showChosen(report, title, step);
    this.#chart.show(report, step);
  }

  #showNothing(problem) {
    this.#answer = null;
    [byId("guide").hidden, byId("results").hidden] = [false, true];
    setText("status", "");
    this.onProblem(problem);
  }
}
