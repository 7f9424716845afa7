// The page's end of the worker. All reading and sweeping happens there, so the page stays live.

class Calculator {
  #worker;

  constructor() {
    const source = [byId("shared").textContent, byId("worker").textContent].join("\n");
    this.#worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  }

  /** One request at a time. Resolves to the worker's answer, or to `{problem}`. */
  ask(request) {
    return new Promise((resolve) => {
      this.#worker.onmessage = (event) => resolve(event.data);
      this.#worker.onerror = (event) =>
        resolve({ problem: { cause: `the page failed (${event.message}). Try dat tune` } });
      this.#worker.postMessage(request);
    });
  }
}
