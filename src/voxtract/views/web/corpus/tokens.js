// The tokens as they were measured, and how one that was met on another page is found among them.
import { data } from "common/page.js";

// The columns that can be corrected.
export const FORMANT_NAMES = ["F1", "F2", "F3"];
export const MARK_NAMES = ["burst", "voice_onset"];
export const hasMarks = (values) => MARK_NAMES.some((name) => name in values);

// From a table's columns.
export const rowsOf = (columns) =>
  columns.file.map((_, n) => Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values[n]])));

export const recordings = new Map(
  data.recordings.map((each) => [each.file, { ...each, tokens: [], speakers: new Set(), starts: new Map() }]),
);
export const tokens = rowsOf(data.tokens).map((row, index) => ({ ...row, index, recording: recordings.get(row.file) }));
const byAudio = Map.groupBy(recordings.values(), ({ audio }) => audio);
const FARTHEST_MOVE = 0.1; // seconds
const slotOf = (time) => Math.floor(time / data.limits.sameTime);

for (const token of tokens) {
  const { speakers, starts } = token.recording;
  token.recording.tokens.push(token);
  speakers.add(token.speaker);
  starts.set(slotOf(token.start), [...(starts.get(slotOf(token.start)) ?? []), token]);
}

export const isSameTime = (a, b) => Math.abs(a - b) < data.limits.sameTime;

// What the browser stores to know a token by.
export function described({ recording, file, speaker, token, label, start }) {
  return { audio: recording.audio, folder: recording.folder, file, speaker, token, label, start };
}

// A recording is known by its sound, so it may be renamed or moved. Only copies of one sound need their names.
export function recordingOf({ audio, file }) {
  const alike = byAudio.get(audio) ?? [];
  return alike.length === 1 ? alike[0] : alike.find((each) => each.file === file);
}

// Speakers' names change with --speaker-by, so one that the recording lacks tells nothing.
export function tokenIn(recording, { speaker, start, label }) {
  const near = [-1, 0, 1].flatMap((offset) => recording?.starts.get(slotOf(start) + offset) ?? []);
  const named = recording?.speakers.has(speaker);
  const found = near.filter(
    (each) => isSameTime(each.start, start) && (named ? each.speaker === speaker : each.label === label),
  );
  return found.length > 1 ? found.find((each) => each.label === label && each.speaker === speaker) : found[0];
}

// The token that an earlier one has probably become, now that its boundaries have been edited.
export function movedToken(recording, { speaker, start, label }) {
  const named = recording?.speakers.has(speaker);
  const isAlike = (each) => each.label === label && (!named || each.speaker === speaker);
  return recording?.tokens.find((each) => each.start - FARTHEST_MOVE < start && start < each.end && isAlike(each));
}
