// The page for reviewing a corpus: what each key and control does.
import { onClicks, onKeys, setPressed } from "common/controls.js";
import { $, clamp, counted, data, note, trouble } from "common/page.js";
import * as chart from "corpus/chart.js";
import { play } from "corpus/clip.js";
import { allDecisions, canUndo, decide, decisionOf, isOutdated, load, undo, unsaved } from "corpus/decisions.js";
import { download } from "corpus/download.js";
import "corpus/dragging.js";
import { aim, dropTyping, finishTyping } from "corpus/fields.js";
import * as list from "corpus/list.js";
import { correct, isObstruent, nameOf, rivalOf, statusOf } from "corpus/measures.js";
import { loadSeen, seen } from "corpus/seen.js";
import { changed, choose, FILTERS, filter, onChange, resume, reveal, state } from "corpus/state.js";
import { tokens } from "corpus/tokens.js";

const UNFILTERED = {
  speaker: "All speakers",
  phone: `All ${data.kind}s`,
  status: "Any status",
  decision: "Any decision",
};

function renderToken(token) {
  const { decision } = decisionOf(token);
  const status = token && statusOf(token) + (decision && token.status !== "ok" ? ` (was ${token.status})` : "");
  $("chosen").textContent = token ? `${nameOf(token)} · ${status}` : "No token meets these filters";
  $("whence").textContent = token ? `${token.file} at ${token.time.toFixed(3)} s · speaker ${token.speaker}` : "";
  for (const id of ["play", "accept", "reject"]) $(id).disabled = !token;
  for (const id of ["accept", "reject"]) setPressed($(id), decision === id);
  $("undo").disabled = !canUndo(token);
  const rival = token && rivalOf(token);
  $("rival").disabled = !rival;
  $("rival").hidden = isObstruent(token);
  $("rival").textContent = rival
    ? `Rival: ${Object.values(rival).filter(Boolean).map(Math.round).join(", ")}`
    : "No rival numbering";
}

onChange(() => {
  const decisions = allDecisions();
  const elsewhere = decisions.filter(({ shown }) => !shown).length;
  $("tally").textContent =
    `${seen.size} of ${tokens.length} seen, ${counted(decisions.length - elsewhere, "decision")}`;
  $("carried-count").textContent = `and ${elsewhere} not shown here`;
  $("carried").hidden = !elsewhere;
  for (const [name, choices] of Object.entries(FILTERS))
    $(name).selectedIndex = [...choices.keys()].indexOf(state.chosen[name]) + 1;
  renderToken(state.token);
});

// Every action first applies what has been typed. After a slip it is not done, so that the reviewer sees the message.
function action(act) {
  return (...given) => {
    if (finishTyping()) act(...given);
    changed();
  };
}

const onToken = (act) => action(() => state.token && act(state.token));
const pick = action((token) => {
  reveal(token);
  play();
});
const move = (step) =>
  onToken((token) => {
    choose(state.listed[clamp(state.listed.indexOf(token) + step, 0, state.listed.length - 1)]);
    play();
  });
const narrow = action((name, choice) => filter({ ...state.chosen, [name]: choice }));

const actions = {
  play: onToken(play),
  accept: onToken((token) => decisionOf(token).decision !== "correct" && decide(token, "accept")),
  reject: onToken((token) => decide(token, "reject")),
  undo: onToken(undo),
  rival: onToken((token) => rivalOf(token) && trouble(correct(token, rivalOf(token)) ?? "")),
  export: action(download),
};
onClicks(actions);
onKeys({
  ArrowDown: move(1),
  ArrowUp: move(-1),
  " ": actions.play,
  a: actions.accept,
  r: actions.reject,
  u: actions.undo,
  n: actions.rival,
  1: action(() => aim(0)),
  2: action(() => aim(1)),
  3: action(() => aim(2)),
  Escape() {
    dropTyping();
    trouble();
    changed();
  },
});
list.onPick(pick);
chart.onPick(pick, (phone) => narrow("phone", state.chosen.phone === phone ? undefined : phone));
for (const [name, choices] of Object.entries(FILTERS)) {
  $(name).append(...[UNFILTERED[name], ...choices.keys()].map((text) => new Option(text)));
  $(name).onchange = () => narrow(name, [...choices.keys()][$(name).selectedIndex - 1]);
}
$("carry").addEventListener("keydown", ({ key }) => key === "Enter" && $("carry").click()); // since Space plays

// Another tab may have decided meanwhile, and Back may bring the page out of the browser's memory.
function refresh() {
  load();
  loadSeen();
  changed();
}
let waiting = null;
addEventListener("storage", ({ key }) => {
  if (!/ (decision|seen) /.test(key)) return;
  clearTimeout(waiting); // a tab that opens may store a whole file of decisions at once
  waiting = setTimeout(refresh, 20);
});
addEventListener("pageshow", ({ persisted }) => (persisted ? refresh() : changed()));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

const { ofOtherAudio, replaced, notInFile } = load();
const file = data.given?.name;
if (replaced)
  note(
    `${file} is newer than ${counted(replaced, "decision")} in this browser, and has replaced them. Undo brings one back.`,
  );
if (notInFile)
  note(
    `This browser has ${counted(notInFile, "decision")} newer than ${file} or not in it. Download to keep them all.`,
  );
if (ofOtherAudio)
  note(
    `Not used: ${counted(ofOtherAudio, "decision")} made on other audio with the same file names. If the recordings are the same, download the decisions, delete the column “audio”, and make the page with --corrections.`,
  );
const outdated = tokens.filter(isOutdated).length;
if (outdated)
  note(
    `Undecided again: ${counted(outdated, "token")} whose label or point of measurement has changed. The last menu lists them as “to decide again”.`,
  );
loadSeen();
resume();
