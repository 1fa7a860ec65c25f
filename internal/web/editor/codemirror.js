/** @import { CreateEditor } from "../static/types.js" */
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { EditorView, highlightActiveLine, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { ownerGutter, problemMarks, setNotes, setProblems } from "./marks.js";

const colours = HighlightStyle.define([
  { tag: tags.propertyName, class: "yaml-key" },
  { tag: tags.string, class: "yaml-string" },
  { tag: tags.comment, class: "yaml-comment" },
  { tag: [tags.punctuation, tags.meta, tags.labelName], class: "muted" },
]);

/** @type {CreateEditor} */
export const createEditor = (parent, onChange, nonce) => {
  const extensions = [
    ownerGutter,
    lineNumbers(),
    problemMarks,
    history(),
    search({ top: true }),
    yaml(),
    syntaxHighlighting(colours),
    highlightActiveLine(),
    highlightSpecialChars(),
    keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, indentWithTab]),
    EditorView.cspNonce.of(nonce),
    EditorView.contentAttributes.of({ "aria-label": "YAML" }),
    EditorView.updateListener.of(({ docChanged, state }) => {
      // The page answers with new notes, which cannot be dispatched during an update.
      if (docChanged) queueMicrotask(() => onChange(state.doc.toString()));
    }),
  ];
  const view = new EditorView({ parent, extensions });

  return {
    load(text, keepPlace) {
      const [cursor, scroll] = keepPlace ? [view.state.selection.main.head, view.scrollDOM.scrollTop] : [0, 0];
      view.setState(
        EditorState.create({ doc: text, extensions, selection: { anchor: Math.min(cursor, text.length) } }),
      );
      view.scrollDOM.scrollTop = scroll;
    },
    annotate: (notes) => view.dispatch({ effects: setNotes.of(notes) }),
    mark: (problems) => view.dispatch({ effects: setProblems.of(problems) }),
    focus(line) {
      view.focus();
      if (!line) return;
      const anchor = view.state.doc.line(Math.min(line, view.state.doc.lines)).to;
      view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    },
  };
};
