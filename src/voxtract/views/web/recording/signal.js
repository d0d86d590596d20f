// The samples and frames of any stretch, from the parts that hold them.
import { clamp, data } from "common/page.js";
import { part } from "common/parts.js";

const VALUES_IN_FRAME = { frequency: 4, bandwidth: 4, sd: 4, observed: 4, lpc: 4, f0: 1 };

export function partsOf(channel, start, end) {
  const [first, last] = [start, end].map((time) =>
    Math.floor(clamp(time, data.start, data.end - 1e-6) / data.partSeconds),
  );
  return Promise.all(Array.from({ length: last - first + 1 }, (_, n) => part(`${channel.number}-${first + n}`)));
}

export function samplesOf(parts, start, end, ofEgg = false) {
  const first = Math.round(start * data.rate);
  const out = new Float32Array(Math.max(Math.round(end * data.rate) - first, 0));
  for (const each of parts) {
    const [pcm, gain] = ofEgg ? [each.egg, each.eggGain] : [each.pcm, each.gain];
    const offset = each.firstSample - first;
    for (let n = Math.max(offset, 0); n < Math.min(offset + pcm.length, out.length); n++)
      out[n] = gain * pcm[n - offset];
  }
  return out;
}

// The frames with numbers from `first` to `last`, as one run.
export function framesOf(parts, first, last) {
  const count = last + 1 - first;
  const out = { time: (k) => (first + k) * data.step };
  for (const [name, size] of Object.entries(VALUES_IN_FRAME)) {
    out[name] = new Float32Array(count * size).fill(NaN);
    for (const each of parts) {
      const offset = each.firstFrame - first;
      const from = Math.max(-offset, 0);
      if (offset < count)
        out[name].set(each[name].subarray(from * size, (count - offset) * size), (offset + from) * size);
    }
  }
  return out;
}
