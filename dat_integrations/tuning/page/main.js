// Connects the controls.

const TYPING_PAUSE_MS = 300;

let typing;
const session = new Session(showProblem);
const editor = new Editor(byId("table"), byId("window"), () => {
  clearTimeout(typing);
  byId("results").ariaBusy = true;
  typing = setTimeout(loadEditor, TYPING_PAUSE_MS);
});

function loadEditor(name = "") {
  clearTimeout(typing);
  const text = editor.text;
  session.load(/\S/.test(text) ? { text } : null, name);
}

function loadText(text, name) {
  [byId("embedded").hidden, byId("entry").hidden] = [true, false];
  setText("clear", "Clear");
  editor.text = text;
  loadEditor(name);
}

async function loadFile(file) {
  const name = oneLine(file.name, 100);
  try {
    const { text, assumed } = await fileText(file);
    loadText(text, assumed ? `${name} (not UTF-8, so read as ${assumed}): ` : `${name}: `);
  } catch (error) {
    // A DOMException is a dropped folder, or a file that is gone.
    if (!(error instanceof InputError || error instanceof DOMException)) throw error;
    showProblem({ cause: `${name}: ${error.message}`, inFile: true });
  }
}

function showProblem(problem) {
  byId("table").ariaInvalid = Boolean(problem && !problem.inFile);
  byId("problem").replaceChildren();
  if (!problem) return;
  const { cause, line, inFile } = problem;
  const sentence = inFile || line ? cause : cause[0].toUpperCase() + cause.slice(1);
  byId("problem").append(
    element("p", {}, line ? element("b", {}, `Line ${line}: `) : "", sentence),
  );
  if (!line) return;
  const jump = element("button", { type: "button" }, `Select line ${line}`);
  jump.addEventListener("click", () => editor.select(line));
  byId("problem").append(
    element("pre", {}, oneLine(editor.line(line).slice(0, 1000).replaceAll("\t", " ⇥ "), 200)),
    jump,
  );
  // Moving the caret of someone who is typing would make the next key overwrite the line.
  if (editor.untouched) editor.select(line);
}

function acceptDrops() {
  const hasFile = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!hasFile(event)) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    document.body.classList.remove("dropping");
    if (!hasFile(event)) return;
    event.preventDefault();
    const { files } = event.dataTransfer;
    if (files.length === 1) loadFile(files[0]);
    else
      showProblem({ cause: "Drop one table. For TREC runs, use dat tune --html.", inFile: true });
  });
}

async function copyCode() {
  getSelection().selectAllChildren(byId("code"));
  try {
    await navigator.clipboard.writeText(byId("code").textContent);
    setText("copy", "Copied");
  } catch {
    // Browsers keep the clipboard from a page that is served without HTTPS.
    setText("copy", "Selected: copy it now");
  }
}

const on = (id, type, listener) => byId(id).addEventListener(type, listener);

on("file", "change", ({ target }) => {
  if (target.files.length) loadFile(target.files[0]);
  // Otherwise choosing the same file again, once corrected, would do nothing.
  target.value = "";
});
on("example", "click", () => {
  byId("distance").checked = false;
  loadText(exampleTable(), "A made-up example: ");
});
on("clear", "click", () => {
  loadText("");
  byId("table").focus();
});
on("alpha", "input", ({ target }) => session.choose(target.valueAsNumber));
on("baseline", "change", () => session.compare());
on("more", "click", () => session.showMore());
on("copy", "click", copyCode);
acceptDrops();
setUpOptions(() => session.retune());
setText("limit", `${count(PAGE_LIMITS.lines)} lines and ${PAGE_LIMITS.bytes / 1e6} MB`);

if (byId("scores")) {
  [byId("embedded").hidden, byId("entry").hidden, byId("guide").hidden] = [false, true, true];
  setText("clear", "Use other scores");
  setText("data-name", SETTINGS.source || "Scores saved in this page");
  session.load({ embedded: byId("scores").textContent });
}
