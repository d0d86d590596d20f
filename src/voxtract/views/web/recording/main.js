// The page of one recording.
import { onClicks, onKeys, setPressed } from "common/controls.js";
import { $, data, note } from "common/page.js";
import { isPlaying } from "common/player.js";
import { selectNext, stretches } from "recording/doubts.js";
import { drawMarks, drawOverview } from "recording/overlays.js";
import { stop, toggle } from "recording/playback.js";
import { drawPlot, panels } from "recording/plot.js";
import "recording/pointer.js";
import { readOut } from "recording/readout.js";
import { change, goTo, onChange, pan, point, show, step, view, zoom } from "recording/view.js";

let plotted = ""; // all that the plot depended on when it was last drawn
let queued = false;

async function plotIfChanged() {
  const wanted = String([view.start, view.end, view.channel, view.lpc, $("plot").clientWidth, $("plot").clientHeight]);
  if (wanted === plotted) return;
  plotted = wanted;
  if (!(await drawPlot())) return;
  drawOverview();
  drawMarks();
  Object.assign(document.body.dataset, { start: panels.wave.x0.toFixed(3), end: panels.wave.x1.toFixed(3) });
}

function render() {
  queued = false;
  plotIfChanged();
  if (panels) drawMarks();
  if (isPlaying()) queueRender();
}

function queueRender() {
  if (!queued) requestAnimationFrame(render);
  queued = true;
}

onChange(() => {
  $("channel").selectedIndex = view.channel;
  $("play").textContent = isPlaying() ? "Stop" : "Play";
  $("fit").disabled = !view.selection;
  setPressed($("lpc"), view.lpc);
  readOut();
  queueRender();
});

const actions = {
  play: toggle,
  in: () => zoom(0.5),
  out: () => zoom(2),
  fit: () => view.selection && show(...view.selection),
  all: () => show(data.start, data.end),
  lpc: () => change({ lpc: !view.lpc }),
  doubtful: selectNext,
};
onClicks(actions);
onKeys({
  " ": actions.play,
  "+": actions.in,
  "=": actions.in,
  "-": actions.out,
  s: actions.fit,
  a: actions.all,
  l: actions.lpc,
  d: actions.doubtful,
  ArrowLeft: () => pan(-0.25),
  ArrowRight: () => pan(0.25),
  Home: () => goTo(data.start),
  End: () => goTo(data.end),
  ",": () => step(-1),
  ".": () => step(1),
  Escape() {
    change({ selection: null });
    stop();
  },
});
$("channel").onchange = () => {
  change({ channel: $("channel").selectedIndex });
  stop();
};

$("doubtful").textContent = `Next doubt (of ${stretches.length})`;
$("doubtful").hidden = !stretches.length;
const aligned = data.tiers.some((tier) => tier.confidence.some((each) => each !== null));
for (const each of document.querySelectorAll(".of-doubts")) each.hidden = !(stretches.length || aligned);
data.notes.toReversed().forEach(note);
new ResizeObserver(queueRender).observe($("plot"));
addEventListener("pageshow", () => change({}));
addEventListener("pagehide", stop);
point(view.cursor);
