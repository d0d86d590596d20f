// The values at the cursor, and the times of the selection.
import { $, data } from "common/page.js";
import { COLOURS } from "common/panel.js";
import { framesOf, partsOf } from "recording/signal.js";
import { channel, view } from "recording/view.js";

const shown = (value, digits) => (Number.isNaN(value) ? "–" : value.toFixed(digits));
let turn = 0;

function selectionText([start, end]) {
  const length = end - start < 1 ? `${(1000 * (end - start)).toFixed(1)} ms` : `${(end - start).toFixed(3)} s`;
  return `${start.toFixed(3)} to ${end.toFixed(3)} s (${length})`;
}

export async function readOut() {
  $("selection").textContent = view.selection ? selectionText(view.selection) : "";
  const [own, { cursor }] = [++turn, view];
  const parts = await partsOf(channel(), cursor - data.step, cursor + data.step);
  if (own !== turn) return;
  const frame = Math.round(cursor / data.step);
  const { frequency, bandwidth, sd, observed, f0 } = framesOf(parts, frame, frame);
  $("time").textContent = `${cursor.toFixed(2)} s`;
  $("f0").textContent = `F0 ${shown(f0[0], 2)}`;
  frequency.forEach((value, n) => {
    const bar = Number.isNaN(sd[n]) ? "" : ` ± ${sd[n].toFixed(1)}`;
    const inferred = observed[n] || Number.isNaN(value) ? "" : "*";
    $(`F${n + 1}`).textContent = `F${n + 1} ${shown(value, 1)}${bar}${inferred}`;
    $(`F${n + 1}`).title = `In Hz. Bandwidth ${shown(bandwidth[n], 1)} Hz`;
    $(`F${n + 1}`).style.setProperty("--colour", COLOURS[n]);
  });
}
