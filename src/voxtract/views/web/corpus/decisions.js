// The reviewer's decisions. The browser keeps a record for each token, with its recording, and apart from any page.
//
// A record says what it is `about`, and has `versions`, of which the last holds and the others are there for Undo.
// A version has a `decision` ("accept", "reject", "correct" or null), its corrected `values`, the `time` of
// measurement that it is tied to (or null), and when it was made, `at`.
import { data, note } from "common/page.js";
import { lasting } from "common/storage.js";
import { fromEarlierPages, fromFile } from "corpus/sources.js";
import { described, hasMarks, isSameTime, movedToken, recordingOf, recordings, tokenIn } from "corpus/tokens.js";

const PREFIX = `voxtract ${data.kind} decision `;
const MOST_VERSIONS = 10;
const NONE = { decision: null, values: {}, time: null, at: -1 };
const folders = new Set(data.recordings.map(({ folder }) => folder).filter(Boolean));
const foldersAbove = new Set(data.foldersAbove);
// A page that went into the subfolders of a folder above was of a corpus that holds this one.
const isOfThisCorpus = ({ folder, file }) => folders.has(folder) || (foldersAbove.has(folder) && file.includes("/"));

// Each is filed under its token, or under a name if the page does not show that. One that is stored has its `key`.
const records = new Map();
export let unsaved = false;
// The tokens that were decided with other boundaries, or at another time of measurement.
const moved = new Set();
// For a line that names a recording which is not in this page, and gives no fingerprint.
const storedAudio = new Map();

const latest = (record) => record?.versions.at(-1) ?? NONE;
const content = ({ decision, values }) => JSON.stringify([decision, Object.entries(values).sort()]);

function placeOf(token, { audio, file, speaker, start }, { time, values }) {
  const suits = token?.manner === "stop" || !hasMarks(values);
  const applies = token && suits && (time === null || data.nucleus || isSameTime(time, token.time));
  if (applies) return token;
  return JSON.stringify([audio ?? storedAudio.get(file), file, speaker, start.toFixed(3), time?.toFixed(3)]);
}

// A token has more than one record if it was corrected at several times of measurement.
function freeKey({ audio, start }) {
  let key = `${PREFIX}${audio} ${start}`;
  while (lasting.get(key)) key += "+";
  return key;
}

// A rejection that was made at another time of measurement, and undone, uncovers what was decided at this one.
function overrules(one, other) {
  const isVoid = ({ decision, time }, under) => decision === null && time === null && under.time !== null;
  return isVoid(other, one) || (one.at > other.at && !isVoid(one, other));
}

function store(record) {
  record.key ??= freeKey(record.about);
  return lasting.set(record.key, { about: record.about, versions: record.versions.slice(-MOST_VERSIONS) });
}

function save(record) {
  if (store(record)) return;
  unsaved = true;
  note("This browser does not keep your decisions. Download them before you close the page.");
}

function loadStored() {
  for (const [key, stored] of lasting.entries(PREFIX)) {
    const recording = recordingOf(stored.about);
    if (!recording && !isOfThisCorpus(stored.about)) continue;
    if (!recording) storedAudio.set(stored.about.file, stored.about.audio);
    const record = {
      key,
      versions: stored.versions,
      about: { ...stored.about, file: (recording ?? stored.about).file },
    };
    const place = placeOf(tokenIn(recording, record.about), record.about, latest(record));
    if (overrules(latest(record), latest(records.get(place)))) records.set(place, record);
  }
}

// The newer wins. Gives the record if that has changed what the browser held.
function merge({ token, about, version }, saved = version.at) {
  const place = placeOf(token, about, version);
  if (!records.has(place)) records.set(place, { about, versions: [] });
  const record = records.get(place);
  // A line that has the date of one of ours, but says something else, was edited in its file.
  const edited = record.versions.some((each) => each.at === version.at && content(each) !== content(version));
  const at = edited ? saved : version.at;
  if (at <= latest(record).at || (record.versions.length && content(version) === content(latest(record)))) return null;
  record.versions.push({ ...version, at });
  return record;
}

// Whether it was made on other audio under the name of one of this page's recordings, and has not been made again.
function isOfOtherAudio(made) {
  const namesake = recordings.get(made.file);
  return namesake && namesake.audio !== made.audio && decisionOf(tokenIn(namesake, made)).at < made.at;
}

// Gives what the reviewer should be told about where the decisions came from.
export function load() {
  records.clear();
  loadStored();
  for (const offer of fromEarlierPages()) {
    const record = merge(offer);
    if (record?.about.audio) save(record);
  }
  const inBrowser = new Map([...records].map(([place, record]) => [place, latest(record)]));
  const inFile = new Map();
  let replaced = 0;
  for (const offer of fromFile()) {
    const place = placeOf(offer.token, offer.about, offer.version);
    const record = merge(offer, Math.round(1000 * data.given.saved));
    inFile.set(place, offer.version);
    // The browser keeps it too, since the next page may be made without the file.
    if (record && (place === offer.token || offer.isFromPage || inBrowser.has(place))) store(record);
    if (record && inBrowser.get(place)?.decision) replaced++;
  }
  const hidden = allDecisions().filter(({ shown }) => !shown);
  moved.clear();
  for (const each of hidden) moved.add(movedToken(recordingOf(each), each));
  const ofOtherAudio = hidden.filter(isOfOtherAudio).length;
  const differs = ([place, record]) => content(latest(record)) !== content(inFile.get(place) ?? NONE);
  return { ofOtherAudio, replaced, notInFile: data.given ? [...records].filter(differs).length : 0 };
}

export const decisionOf = (token) => latest(records.get(token));

export const isOutdated = (token) => moved.has(token) && decisionOf(token).decision === null;

export function canUndo(token) {
  return records.get(token)?.versions.length > 1 || decisionOf(token).decision !== null;
}

// The `versions` that follow are newer than what they replace, even if another computer's clock dated that.
function rewrite(token, versions) {
  const record = records.get(token);
  const at = Math.max(Date.now(), latest(record).at + 1);
  records.set(token, {
    key: record?.key,
    about: described(token),
    versions: [...versions.slice(0, -1), { ...versions.at(-1), at }],
  });
  save(records.get(token));
}

// Formants are judged at one instant. A rejection, and the marks of a stop, hold wherever the token is measured.
export function decide(token, decision, values = {}) {
  const version = { decision, values, time: decision === "reject" || token.manner === "stop" ? null : token.time };
  if (content(version) !== content(decisionOf(token)))
    rewrite(token, [...(records.get(token)?.versions ?? []), version]);
}

export function undo(token) {
  if (!canUndo(token)) return;
  const earlier = records.get(token).versions.slice(0, -1);
  rewrite(token, earlier.length ? earlier : [{ ...NONE, time: decisionOf(token).time }]);
  load();
}

// Each decision with what it is about, and whether this page shows its token.
export function allDecisions() {
  const all = [...records].map(([place, record]) => {
    const shown = typeof place !== "string";
    return { ...(shown ? described(place) : record.about), ...latest(record), shown };
  });
  return all.filter(({ decision }) => decision);
}
