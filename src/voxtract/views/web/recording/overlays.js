// The cursor, selection and playhead over the plot, and the whole recording under it.
import { drawPeaks, peakOf } from "common/curves.js";
import { $, data } from "common/page.js";
import { COLOURS, INK, Panel, surface } from "common/panel.js";
import { stretches } from "recording/doubts.js";
import { playhead } from "recording/playback.js";
import { outlineTime, panels } from "recording/plot.js";
import { channel, view } from "recording/view.js";

export let overview = null;

export function drawOverview() {
  const { pen, height } = surface($("overview"));
  const { peaks } = channel();
  const [{ left, width }, top] = [panels.wave, peakOf(peaks)];
  overview = new Panel(pen, [left, 1, width, height - 2], [data.start, data.end], [-top, top]);
  for (const { start, end, colour } of stretches) overview.shade(start, end, colour);
  drawPeaks(overview, peaks, outlineTime, "#b6bec7");
  overview.shade(view.start, view.end, "#0072b21f");
  pen.strokeStyle = COLOURS[1];
  pen.strokeRect(overview.x(view.start), 1, Math.max(overview.x(view.end) - overview.x(view.start), 2), height - 2);
}

export function drawMarks() {
  const { left, width, x0, x1 } = panels.wave;
  const { bottom } = panels.tiers.at(-1) ?? panels.pitch;
  const all = new Panel(surface($("marks")).pen, [left, 1, width, bottom - 1], [x0, x1], [0, 1]);
  if (view.selection) all.shade(...view.selection, "#0072b226");
  all.upright(view.cursor, INK, [4, 3]);
  if (playhead() !== null) all.upright(playhead(), COLOURS[0]);
}
