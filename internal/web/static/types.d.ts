/** Where the page is: what its link holds. Kind is a name such as "deployments.apps". */
export interface Place {
  namespace: string;
  kind: string;
  name: string;
}

export interface Kind {
  name: string;
  apiVersion: string;
  kind: string;
  namespaced: boolean;
}

export interface Line {
  text: string;
  owners?: { manager: string; subresource?: string; time?: string }[];
  unowned?: boolean;
}

/** An object as it was opened. */
export interface Opened {
  object: { apiVersion: string; kind: string; namespace?: string; name: string };
  lines: Line[];
  base: string;
  text: string;
  version: string;
}

/** An opened object and the user's text. Secrets is true if its values are shown. */
export interface Draft {
  place: Place;
  opened: Opened;
  text: string;
  secrets: boolean;
}

export type Resolutions = Record<string, "mine" | "theirs">;

export interface Problem {
  severity: "error" | "warning";
  code: string;
  message: string;
  hint?: string;
  path?: string;
  source?: { line?: number };
}

export interface Conflict {
  id: string;
  path: string;
  base: string;
  mine: string;
  theirs: string;
  writer?: string;
}

/** The answer to a preview or a save. */
export interface Result {
  state: string;
  blocked: boolean;
  problems: Problem[];
  conflicts: Conflict[];
  plan: string;
}

/** What the gutter shows beside one line. */
export interface Note {
  label: string;
  age: string;
  title: string;
  tone: string;
}

/** What the page needs of an editor. CodeMirror and the plain text area both provide it. */
export interface Editor {
  /** Replaces the text and forgets the undo history. */
  load(text: string, keepPlace: boolean): void;
  annotate(notes: Note[]): void;
  mark(problems: Problem[]): void;
  focus(line?: number): void;
}

export type CreateEditor = (parent: HTMLElement, onChange: (text: string) => void, nonce: string) => Editor;
