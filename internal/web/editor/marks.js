/** @import { Note, Problem } from "../static/types.js" */
/** @import { StateEffectType, Text } from "@codemirror/state" */
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, gutter, WidgetType } from "@codemirror/view";
import { make, noteElement } from "../static/dom.js";

/** @type {StateEffectType<Note[]>} */
export const setNotes = StateEffect.define();
/** @type {StateEffectType<Problem[]>} */
export const setProblems = StateEffect.define();

class NoteMarker extends GutterMarker {
  /** @param {Note} note */
  constructor(note) {
    super();
    this.note = note;
  }

  /** @param {NoteMarker} other */
  eq(other) {
    return JSON.stringify(this.note) === JSON.stringify(other.note);
  }

  toDOM() {
    return noteElement(this.note);
  }
}

const notes = StateField.define({
  create: () => /** @type {Note[]} */ ([]),
  update: (value, { effects }) => effects.find((effect) => effect.is(setNotes))?.value ?? value,
});

export const ownerGutter = [
  notes,
  gutter({
    class: "owners",
    lineMarker({ state }, { from }) {
      const note = state.field(notes)[state.doc.lineAt(from).number - 1];
      return note ? new NoteMarker(note) : null;
    },
    lineMarkerChange: ({ startState, state }) => startState.field(notes) !== state.field(notes),
  }),
];

class Message extends WidgetType {
  /** @param {Problem} problem */
  constructor(problem) {
    super();
    this.problem = problem;
  }

  toDOM() {
    const { severity, message, hint, path } = this.problem;
    // The line above already says which field this is about.
    const field = path?.match(/\.(\w+)$/)?.[1];
    const short = path && field && message.startsWith(path) ? field + message.slice(path.length) : message;
    return make("div", { className: `message ${severity}-line` }, make("span", {}, `${short} ${hint ?? ""}`));
  }
}

/**
 * @param {Text} doc
 * @param {Problem[]} problems
 */
function decorate(doc, problems) {
  const ranges = problems.flatMap((problem) => {
    if (!problem.source?.line) return [];
    const line = doc.line(Math.min(problem.source.line, doc.lines));
    return [
      Decoration.line({ class: `${problem.severity}-line` }).range(line.from),
      Decoration.widget({ widget: new Message(problem), block: true, side: 1 }).range(line.to),
    ];
  });
  return Decoration.set(ranges, true);
}

/** Tints the line of each problem, and puts the message below it. */
export const problemMarks = StateField.define({
  create: () => Decoration.none,
  update(marks, { effects, changes, newDoc }) {
    const problems = effects.find((effect) => effect.is(setProblems))?.value;
    return problems ? decorate(newDoc, problems) : marks.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});
