/** @import { Line, Note } from "./types.js" */

/**
 * Returns a function that gives each line of a later text its index in before, or -1 if it is new.
 * @param {string[]} before
 */
function aligner(before) {
  /** @type {Map<string, number[]>} */
  const places = new Map();
  before.forEach((text, i) => {
    const list = places.get(text) ?? [];
    places.set(text, list);
    list.push(i);
  });
  return (/** @type {string[]} */ now) => {
    let next = 0;
    return now.map((text, i) => {
      // A jump ahead must be borne out by the next line too, or a common line would lead it astray.
      const fits = (/** @type {number} */ at) => at >= next && (at <= next + 1 || before[at + 1] === now[i + 1]);
      const at = before[next] === text ? next : (places.get(text)?.find(fits) ?? -1);
      if (at >= 0) next = at + 1;
      return at;
    });
  };
}

/** @param {Line[]} lines */
const texts = (lines) => lines.map((line) => line.text);

/** @param {string} [time] */
function ageOf(time) {
  if (!time) return "";
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes}m`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / 60 / 24)}d`;
}

/**
 * @param {Line} line
 * @param {string[]} managers
 * @returns {Note}
 */
function noteOf({ owners, unowned }, managers) {
  const colours = 4;
  if (unowned) return { label: "nobody", age: "", title: "No writer owns this value", tone: "nobody" };
  if (!owners) return { label: "", age: "", title: "", tone: "" };
  const details = owners.map(({ manager, subresource, time }) =>
    [manager, subresource && `through ${subresource}`, time && `last wrote ${time}`].filter(Boolean).join(", "),
  );
  return {
    label: owners[0].manager + (owners.length > 1 ? ` +${owners.length - 1}` : ""),
    age: ageOf(owners[0].time),
    title: details.join("\n"),
    tone: `writer-${managers.indexOf(owners[0].manager) % colours}`,
  };
}

/**
 * Returns a function that gives the gutter's notes for a text that started as these lines.
 * @param {Line[]} lines
 */
export function annotator(lines) {
  const managers = [...new Set(lines.flatMap((line) => line.owners?.[0].manager ?? []))].sort();
  const edited = { label: "edited", age: "", title: "Not saved yet", tone: "edited" };
  const opened = [...lines, { text: "" }];
  const notes = opened.map((line) => noteOf(line, managers));
  const align = aligner(texts(opened));
  return (/** @type {string} */ text) => align(text.split("\n")).map((at) => notes[at] ?? edited);
}

/**
 * Names the writers of the lines that are new.
 * @param {Line[]} before
 * @param {Line[]} now
 */
export function writers(before, now) {
  const places = aligner(texts(before))(texts(now));
  const names = now.flatMap((line, i) => (places[i] < 0 ? (line.owners?.[0].manager ?? []) : []));
  return new Intl.ListFormat("en").format(new Set(names)) || "Someone";
}
