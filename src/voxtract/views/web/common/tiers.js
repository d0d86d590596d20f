// Tiers of labels, with the aligner's doubts.
import { after } from "common/page.js";
import { INK } from "common/panel.js";

export const TIER_HEIGHT = 22;
const LEAST_FOR_A_PART = 60; // pixels, in which the start of a long label is worth showing
const [MISALIGNED, UNSURE] = ["#f4b6a6", "#fbeab0"];
const isUnsure = (confidence) => confidence !== null && confidence < 0.5;

// The colour of a label that is in doubt.
export const doubtOf = (tier, n) => (tier.misaligned[n] ? MISALIGNED : isUnsure(tier.confidence[n]) && UNSURE);

// The index of the label at that time, or -1.
export function labelAt(tier, time) {
  const n = after(tier.starts, time) - 1;
  return tier.ends[n] > time ? n : -1;
}

function drawLabel(panel, tier, n) {
  const [left, right] = [panel.x(tier.starts[n]), panel.x(tier.ends[n])];
  const [from, to] = [Math.max(left, panel.left), Math.min(right, panel.right)];
  const [middle, width] = [panel.top + panel.height / 2 + 1, panel.pen.measureText(tier.labels[n]).width];
  const nextStart = n + 1 < tier.starts.length ? panel.x(tier.starts[n + 1]) : Infinity;
  if (width < to - from) panel.text(tier.labels[n], (from + to) / 2, middle, "center", "middle", INK);
  else if ((left === right || tier.bursts) && right + width + 3 < nextStart) {
    panel.text(tier.labels[n], right + 3, middle, "left", "middle", INK);
  } else if (to - from > LEAST_FOR_A_PART) {
    const letters = Math.floor((tier.labels[n].length * (to - from - 24)) / width);
    panel.text(`${tier.labels[n].slice(0, letters)}…`, from + 3, middle, "left", "middle", INK);
  }
}

export function drawTier(panel, tier) {
  const [first, stop] = [Math.max(after(tier.starts, panel.x0) - 1, 0), after(tier.starts, panel.x1)];
  const shown = Array.from({ length: stop - first }, (_, k) => first + k);
  for (const n of shown) {
    const colour = tier.bursts ? "#dcedf7" : doubtOf(tier, n);
    if (colour) panel.shade(tier.starts[n], tier.ends[n], colour);
  }
  if (shown.length > panel.width / 3) return;
  for (const n of shown) {
    const unsure = isUnsure(tier.startConfidence[n]);
    panel.upright(tier.starts[n], unsure ? "#b34700" : "#7d8791", unsure ? [2, 2] : []);
    if (tier.ends[n] !== tier.starts[n + 1]) panel.upright(tier.ends[n], "#7d8791");
    panel.inside(() => drawLabel(panel, tier, n));
  }
}
