// A drag selects, a click on a label selects it, and a click elsewhere plays on from there.
import { $, data } from "common/page.js";
import { labelAt } from "common/tiers.js";
import { overview } from "recording/overlays.js";
import { play } from "recording/playback.js";
import { panels } from "recording/plot.js";
import { change, pan, point, showAround, view, zoomAt } from "recording/view.js";

const LEAST_DRAG = 4; // pixels
const plot = $("plot");
let pressed = null; // where the button went down, and whether the pointer has been dragged since

const timeOf = (event) => panels.wave.xAt(event.offsetX);

function labelUnder(event) {
  const tier = data.tiers[panels.tiers.findIndex((each) => each.holds(event))];
  const n = tier ? labelAt(tier, timeOf(event)) : -1;
  if (n < 0) return null;
  const confidence = tier.confidence[n] === null ? "" : `, word confidence ${tier.confidence[n].toFixed(2)}`;
  return {
    span: [Math.max(tier.starts[n], data.start), Math.min(tier.ends[n], data.end)],
    text: `${tier.name}: ${tier.labels[n]}${confidence}${tier.misaligned[n] ? ", misaligned" : ""}`,
  };
}

plot.onpointerdown = (event) => {
  if (!panels || event.button) return;
  pressed = { x: event.offsetX, time: timeOf(event), dragged: false };
  plot.setPointerCapture(event.pointerId);
};

plot.onpointercancel = () => {
  pressed = null;
};

plot.onpointermove = (event) => {
  if (!panels) return;
  if (pressed) pressed.dragged ||= Math.abs(event.offsetX - pressed.x) > LEAST_DRAG;
  if (pressed?.dragged) change({ selection: [pressed.time, timeOf(event)].sort((a, b) => a - b) });
  plot.title = labelUnder(event)?.text ?? "";
  point(timeOf(event));
};

plot.onpointerup = (event) => {
  if (!pressed) return;
  if (!pressed.dragged) change({ selection: labelUnder(event)?.span ?? null });
  pressed = null;
  point(timeOf(event));
  play(...(view.selection ?? [timeOf(event), view.end]));
};

function turnWheel(event) {
  if (!panels) return;
  event.preventDefault();
  const pixels = event.deltaMode ? 30 : 1; // or it counts lines
  if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
    pan((pixels * (event.deltaX || event.deltaY)) / 800);
  else zoomAt(timeOf(event), Math.exp((pixels * event.deltaY) / 400));
}
plot.addEventListener("wheel", turnWheel, { passive: false });

for (const kind of ["pointerdown", "pointermove"]) {
  $("overview").addEventListener(kind, (event) => event.buttons && overview && showAround(overview.xAt(event.offsetX)));
}
