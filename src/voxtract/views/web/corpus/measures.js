// A token's values with the reviewer's corrections, and the rules for making one.
import { data } from "common/page.js";
import { COLOURS } from "common/panel.js";
import { decide, decisionOf } from "corpus/decisions.js";
import { FORMANT_NAMES } from "corpus/tokens.js";

// Each has the name of its column. One that `isTime` is moved along the time axis.
const FORMANTS = FORMANT_NAMES.map((name, n) => ({
  name,
  title: name,
  unit: "Hz",
  colour: COLOURS[n],
  decimals: 1,
}));
const MARKS = [
  { name: "burst", title: "Burst", unit: "s", colour: COLOURS[0], decimals: 4, isTime: true },
  { name: "voice_onset", title: "Voice onset", unit: "s", colour: COLOURS[1], decimals: 4, isTime: true },
];
const STATUSES = { accept: "accepted", reject: "rejected", correct: "corrected" };

// Those that can be corrected.
export const measuresOf = (token) => ({ stop: MARKS, fricative: [] })[token.manner] ?? FORMANTS;
export const shownValue = (token, name) => decisionOf(token).values[name] ?? token[name];
export const isCorrected = (token, name) => shownValue(token, name) !== token[name];
export const statusOf = (token) => STATUSES[decisionOf(token).decision] ?? token.status;
export const isObstruent = (token) => ["stop", "fricative"].includes(token?.manner);
export const nameOf = ({ label, word }) => (word ? `${label} in “${word}”` : label);

// In milliseconds.
export function votOf(token) {
  const [burst, voice] = MARKS.map(({ name }) => shownValue(token, name));
  return burst === null || voice === null ? null : 1000 * (voice - burst);
}

export function summaryOf(token) {
  const whole = (value, unit) => (value === null ? "none" : `${value.toFixed(0)} ${unit}`);
  if (token.manner === "stop") return `VOT ${whole(votOf(token), "ms")}`;
  if (token.manner === "fricative") return `Centre of gravity ${whole(token.centre_of_gravity, "Hz")}`;
  return ["F1", "F2"].map((name) => `${name} ${whole(shownValue(token, name), "Hz")}`).join(", ");
}

// The tracker's second choice of F1 to F3, if it has one. Some of them may stay as they were measured.
export function rivalOf(token) {
  if (measuresOf(token) !== FORMANTS || FORMANTS.every(({ name }) => token[`rival_${name}`] === null)) return null;
  return Object.fromEntries(FORMANTS.map(({ name }) => [name, token[`rival_${name}`] ?? token[name]]));
}

function faultOfFormants(values) {
  const [lowest, highest] = data.limits.hertz;
  const known = Object.entries(values).filter(([, value]) => value !== null);
  for (const [n, [name, value]] of known.entries()) {
    if (value < lowest || value > highest) return `${name} must be from ${lowest} to ${highest} Hz, not ${value}.`;
    const [below, less] = known[n - 1] ?? [];
    if (value <= less) return `The formants must rise, but ${below} would be ${less} Hz and ${name} ${value} Hz.`;
  }
  return null;
}

function faultOfMarks(values, { start }) {
  const { farthestMark } = data.limits;
  if (values.burst === null) return "Place the burst first.";
  if (Object.values(values).every((time) => time === null || (time >= 0 && Math.abs(time - start) <= farthestMark)))
    return null;
  return `A mark is in seconds, within ${farthestMark} s of the token's start at ${start.toFixed(3)}.`;
}

// Make the `changes`, or else give the reason why not. A stop keeps both of its marks, since its VOT rests on both.
export function correct(token, changes) {
  const measures = measuresOf(token);
  const values = Object.fromEntries(
    measures.map(({ name }) => [name, name in changes ? changes[name] : shownValue(token, name)]),
  );
  const fault = measures === MARKS ? faultOfMarks(values, token) : faultOfFormants(values);
  if (fault) return fault;
  const isNew = ([name, value]) => value !== token[name];
  const kept = Object.entries(values).filter(measures === MARKS ? ([, value]) => value !== null : isNew);
  if (kept.some(isNew)) decide(token, "correct", Object.fromEntries(kept));
  else if (decisionOf(token).decision === "correct") decide(token, null);
  return null;
}
