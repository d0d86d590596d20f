// The stretches in which labels are misaligned, or the aligner is unsure of a word.
import { data } from "common/page.js";
import { doubtOf } from "common/tiers.js";
import { change, point, showAround, view } from "recording/view.js";

const doubtful = data.tiers
  .flatMap((tier) =>
    tier.starts.map((start, n) => ({ start, end: tier.ends[n], colour: doubtOf(tier, n), number: tier.channel })),
  )
  .filter(({ start, end, colour }) => colour && end > data.start && start < data.end)
  .sort((a, b) => a.start - b.start);

export const stretches = [];
for (const each of doubtful) {
  const last = stretches.at(-1);
  if (last && each.start <= last.end) last.end = Math.max(last.end, each.end);
  else stretches.push(each);
}

// On its speaker's own channel. After the last comes the first.
export function selectNext() {
  if (!stretches.length) return;
  const onward = ({ start }) =>
    view.selection ? Math.max(start, data.start) > view.selection[0] : start >= view.start;
  const next = stretches.find(onward) ?? stretches[0];
  const [start, end] = [Math.max(next.start, data.start), Math.min(next.end, data.end)];
  change({ selection: [start, end], channel: data.channels.findIndex(({ number }) => number === next.number) });
  showAround((start + end) / 2, end - start + 2);
  point(start);
}
