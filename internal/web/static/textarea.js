/** @import { CreateEditor, Note, Problem } from "./types.js" */
import { make, noteElement } from "./dom.js";

/**
 * The editor of a binary that was built without CodeMirror.
 * @type {CreateEditor}
 */
export const createEditor = (parent, onChange) => {
  const rows = make("div", {});
  const area = make("textarea", { spellcheck: false, wrap: "off", autocomplete: "off", ariaLabel: "YAML" });
  /** @type {Note[]} */
  let notes = [];
  /** @type {Problem[]} */
  let problems = [];
  const lineHeight = () => Number.parseFloat(getComputedStyle(area).lineHeight) || 1;

  // Only the lines in sight get a row, so that a long object stays quick to type in.
  function drawGutter() {
    const height = lineHeight();
    const first = Math.floor(area.scrollTop / height);
    const shown = notes.slice(first, first + Math.ceil(window.innerHeight / height)).map((note, i) => {
      const line = first + i + 1;
      const problem = problems.find((p) => p.source?.line === line);
      const number = make("span", { className: "number" }, String(line));
      return make("div", { className: `row ${problem ? `${problem.severity}-line` : ""}` }, noteElement(note), number);
    });
    rows.replaceChildren(...shown);
    rows.style.transform = `translateY(${first * height - area.scrollTop}px)`;
  }

  area.oninput = () => onChange(area.value);
  area.onscroll = drawGutter;
  new ResizeObserver(drawGutter).observe(area);
  parent.append(
    make("div", { className: "plain" }, make("div", { className: "gutter", ariaHidden: "true" }, rows), area),
  );

  return {
    load(text, keepPlace) {
      const [cursor, scroll] = keepPlace ? [area.selectionStart, area.scrollTop] : [0, 0];
      area.value = text;
      area.setSelectionRange(cursor, cursor);
      area.scrollTop = scroll;
    },
    annotate(next) {
      notes = next;
      drawGutter();
    },
    mark(next) {
      problems = next;
      drawGutter();
    },
    focus(line) {
      area.focus();
      if (!line) return;
      const start = area.value.split("\n", line - 1).reduce((sum, text) => sum + text.length + 1, 0);
      area.setSelectionRange(start, start);
      area.scrollTop = line * lineHeight() - area.clientHeight / 2;
    },
  };
};
