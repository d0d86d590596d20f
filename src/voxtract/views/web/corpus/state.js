// Which tokens are listed, and which is in hand. All else on the page is drawn from this and from the decisions.
import { data } from "common/page.js";
import { lasting, pageKey } from "common/storage.js";
import { decisionOf, isOutdated } from "corpus/decisions.js";
import { markSeen, seen } from "corpus/seen.js";
import { described, recordingOf, tokenIn, tokens } from "corpus/tokens.js";

const KEY = pageKey(`${data.kind} place`);
const byDoubt = tokens.toSorted((a, b) => b.doubt - a.doubt || a.index - b.index);
const changes = new EventTarget();
const decidedAs = (decision) => (token) => decisionOf(token).decision === decision;

function byColumn(name) {
  const values = [...new Set(tokens.map((token) => token[name]).filter(Boolean))];
  values.sort((a, b) => a.localeCompare(b, undefined, { numeric: true }));
  return new Map(values.map((value) => [value, (token) => token[name] === value]));
}

export const phones = [...byColumn("phone").keys()];
const byManner = [...byColumn("manner")].map(([manner, test]) => [`all ${manner}s`, test]);

// For each filter, the test of each of its choices.
export const FILTERS = {
  speaker: byColumn("speaker"),
  phone: new Map([...byManner, ...byColumn("phone")]),
  status: new Map([["not ok", ({ status }) => status !== "ok"], ...byColumn("status")]),
  decision: new Map([
    ["not yet seen", (token) => !seen.has(token)],
    ["undecided", decidedAs(null)],
    ["decided", (token) => decisionOf(token).decision !== null],
    ["accepted", decidedAs("accept")],
    ["rejected", decidedAs("reject")],
    ["corrected", decidedAs("correct")],
    ["to decide again", isOutdated],
  ]),
};

// `token` is null when none is listed. `aims` says which formant, and which mark of a stop, a click moves.
export const state = { chosen: {}, listed: [], token: null, aims: { formant: 1, mark: 0 } };
export const aimKind = () => (state.token?.manner === "stop" ? "mark" : "formant");
export const onChange = (listener) => changes.addEventListener("change", listener);
export const changed = () => changes.dispatchEvent(new Event("change"));

export const meets = (token, chosen) =>
  Object.entries(chosen).every(([name, choice]) => FILTERS[name].get(choice)?.(token) ?? true);

export function choose(token) {
  state.token = token ?? null;
  if (token) markSeen(token);
  lasting.set(KEY, { chosen: state.chosen, token: token && described(token) });
  changed();
}

// The list is made only here, so a token does not vanish from under the reviewer who has just seen or decided it.
export function filter(chosen, kept) {
  state.chosen = chosen;
  state.listed = byDoubt.filter((token) => token === kept || meets(token, chosen));
  choose(kept ?? state.listed[0]);
}

// For a token that the filters may be hiding: those are lifted.
export function reveal(token) {
  if (state.listed.includes(token)) return choose(token);
  filter(
    Object.fromEntries(Object.entries(state.chosen).filter(([name, choice]) => meets(token, { [name]: choice }))),
    token,
  );
}

export function resume() {
  const place = lasting.get(KEY);
  const token = place?.token ? tokenIn(recordingOf(place.token), place.token) : undefined;
  const possible = Object.entries(place?.chosen ?? {}).filter(([name, choice]) => FILTERS[name]?.has(choice));
  const chosen = token ? Object.fromEntries(possible) : {};
  filter(chosen, token ?? byDoubt.find((each) => !seen.has(each)));
}
