// The text box. Laying out a long text freezes a browser for seconds, so the box is a window on
// the table: it holds one stretch, and what is typed there is spliced between the other two.

const WINDOW_CHARACTERS = 12_000;

class Editor {
  #before = "";
  #after = "";
  /** Whether the text is as it was loaded or pasted, with no key pressed or line selected since. */
  untouched = false;

  constructor(box, note, onEdit) {
    this.box = box;
    this.note = note;
    box.addEventListener("input", (event) => {
      this.untouched = event.inputType === "insertFromPaste";
      onEdit();
    });
    box.addEventListener("beforeinput", (event) => {
      // Selecting everything in sight means the whole table.
      if (this.#allSelected()) this.#hold("", "");
      if (!(event.data?.length > WINDOW_CHARACTERS)) return;
      event.preventDefault();
      const head = this.#before + box.value.slice(0, box.selectionStart);
      this.text = head + event.data + box.value.slice(box.selectionEnd) + this.#after;
      onEdit();
    });
    for (const type of ["copy", "cut"]) {
      box.addEventListener(type, (event) => {
        if (!this.#allSelected() || note.hidden) return;
        event.preventDefault();
        event.clipboardData.setData("text/plain", this.text);
        if (type === "copy") return;
        this.text = "";
        onEdit();
      });
    }
  }

  get text() {
    return this.#before + this.box.value + this.#after;
  }

  set text(text) {
    this.untouched = true;
    this.#open(text, 0);
    this.box.setSelectionRange(0, 0);
    this.box.scrollTo(0, 0);
  }

  /** The text of a line, counted from 1. */
  line(number) {
    const text = this.text;
    return text.slice(...lineSpan(text, number));
  }

  /** Move the window to a line, select it and scroll to it. */
  select(number) {
    const text = this.text;
    const first = text.length <= WINDOW_CHARACTERS ? 1 : Math.max(1, number - 3);
    const [start] = lineSpan(text, first);
    const [target] = lineSpan(text, number);
    const fits = text.length <= WINDOW_CHARACTERS || target - start < WINDOW_CHARACTERS / 2;
    this.#open(text, fits ? start : target);
    const within = fits ? number - first + 1 : 1;
    this.untouched = false;
    this.box.focus();
    this.box.setSelectionRange(...lineSpan(this.box.value, within));
    this.box.scrollTo(0, (within - 4) * parseFloat(getComputedStyle(this.box).lineHeight));
  }

  #open(text, start) {
    let end = start + WINDOW_CHARACTERS;
    if (end < text.length) {
      const lineEnd = text.lastIndexOf("\n", end);
      if (lineEnd > start) end = lineEnd;
      // The box would turn half of a CRLF into a line end of its own.
      if (text.startsWith("\r\n", end - 1)) end--;
    }
    this.box.value = text.slice(start, end);
    this.#hold(text.slice(0, start), text.slice(end));
  }

  #hold(before, after) {
    this.#before = before;
    this.#after = after;
    this.note.hidden = !before && !after;
    const first = countBreaks(before) + 1;
    const last = first + countBreaks(this.box.value);
    this.note.textContent =
      `A long table: the box shows lines ${count(first)} to ${count(last)}. ` +
      "All of it is used, with any edits made here.";
  }

  #allSelected() {
    const { selectionStart, selectionEnd, value } = this.box;
    return value !== "" && selectionStart === 0 && selectionEnd === value.length;
  }
}

/** Where a line starts and ends in a text. */
function lineSpan(text, number) {
  const breaks = /\r\n?|\n/g;
  let start = 0;
  for (let line = 1; line < number && breaks.test(text); line++) start = breaks.lastIndex;
  breaks.lastIndex = start;
  return [start, breaks.exec(text)?.index ?? text.length];
}

function countBreaks(text) {
  const breaks = /\r\n?|\n/g;
  let total = 0;
  while (breaks.test(text)) total++;
  return total;
}
