// The table that `--corrections` reads.
import { $, element } from "common/page.js";
import { allDecisions } from "corpus/decisions.js";
import { FORMANT_NAMES, hasMarks, MARK_NAMES } from "corpus/tokens.js";

const quoted = (text) => `"${text.replaceAll('"', '""')}"`;

// As in voxtract's own tables, text that a spreadsheet would run is made inert.
const inert = (text, mark = "'") => quoted(/^\s*[=+\-@]/.test(text) ? mark + text : text);

export function download() {
  const all = allDecisions().filter(({ shown }) => shown || $("carry").checked);
  all.sort((a, b) => a.file.localeCompare(b.file, "en", { numeric: true }) || a.start - b.start);
  const marks = all.some(({ values }) => hasMarks(values)) ? MARK_NAMES : [];
  const corrected = [...FORMANT_NAMES, ...marks];
  const header = ["file", "speaker", "token", "label", "start", "time", "decision", ...corrected];
  header.push("decided", "audio", "carried");
  const lines = all.map((each) => [
    inert(each.file, "./"),
    inert(each.speaker),
    /^\d+$/.test(each.token) ? each.token : "",
    inert(each.label ?? ""),
    each.start,
    each.time,
    each.decision,
    ...corrected.map((name) => each.values[name]),
    new Date(each.at).toISOString(),
    each.audio && `sha256:${each.audio}`, // with a prefix, or a spreadsheet could take it for a number
    each.shown ? "" : "yes",
  ]);
  const file = new Blob(["\ufeff", ...[header, ...lines].map((cells) => `${cells.join()}\n`)], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: $("export").dataset.name }).click();
}
