// Which tokens have been looked at. The browser keeps a list for each speaker of each recording.
import { data } from "common/page.js";
import { lasting } from "common/storage.js";
import { recordingOf, tokenIn } from "corpus/tokens.js";

const PREFIX = `voxtract ${data.kind} seen `;
export const seen = new Set();

export function loadSeen() {
  for (const [key, list] of lasting.entries(PREFIX)) {
    const [audio, file, speaker] = JSON.parse(key.slice(PREFIX.length));
    const recording = recordingOf({ audio, file });
    for (const [start, label] of recording ? list : []) seen.add(tokenIn(recording, { speaker, start, label }));
  }
  seen.delete(undefined);
}

export function markSeen(token) {
  if (seen.has(token)) return;
  const key = PREFIX + JSON.stringify([token.recording.audio, token.file, token.speaker]);
  seen.add(token);
  lasting.set(key, [...(lasting.get(key) ?? []), [token.start, token.label]]);
}
