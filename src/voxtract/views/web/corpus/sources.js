// Decisions that were not made in a page like this one. Each is offered with its token, if that is shown here.
import { data } from "common/page.js";
import { lasting } from "common/storage.js";
import { described, FORMANT_NAMES, hasMarks, MARK_NAMES, recordings, rowsOf, tokenIn, tokens } from "corpus/tokens.js";

const valuesIn = (line) =>
  Object.fromEntries(
    [...FORMANT_NAMES, ...MARK_NAMES].filter((name) => Number.isFinite(line[name])).map((name) => [name, line[name]]),
  );

// A `foreign` line is of none of this page's recordings, even if one of them has its name.
function offered(line, token, version) {
  const recording = (!line.foreign && recordings.get(line.file)) || { audio: line.audio };
  return { token, about: described(token ?? { ...line, recording }), version };
}

// The lines of the file that the page was made with.
export function* fromFile() {
  for (const line of data.given?.lines ?? []) {
    const values = line.decision === "correct" ? valuesIn(line) : {};
    const time = line.decision === "reject" || hasMarks(values) ? null : line.time;
    const version = { decision: line.decision, values, time, at: Math.round(1000 * line.decided) };
    const isFromPage = line.audio !== null && !line.foreign;
    const token = tokens[line.index] ?? (isFromPage ? tokenIn(recordings.get(line.file), line) : undefined);
    yield { ...offered(line, token, version), isFromPage };
  }
}

// Version 1 kept { reject: true }, the corrected values, or null after an undo, by each token's place in its list.
export function* fromEarlierPages() {
  for (const { identity, tokens: columns, written } of data.earlier) {
    const rows = columns ? rowsOf(columns) : tokens;
    for (const [place, stored] of Object.entries(lasting.get(`voxtract-${identity}`) ?? {})) {
      const [line, values] = [rows[place], valuesIn(stored ?? {})];
      const decision = stored?.reject ? "reject" : Object.keys(values).length ? "correct" : null;
      const version = {
        decision,
        values,
        time: decision === "correct" ? line.time : null,
        at: Math.round(1000 * written),
      };
      yield offered(line, tokenIn(recordings.get(line.file), line), version);
    }
  }
}
