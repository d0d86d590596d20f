// Waveforms and formant tracks.
import { COLOURS, INK } from "common/panel.js";

// A bar for each pixel, from the least `low(k)` to the greatest `high(k)` of the values that fall in it.
function drawOutline(panel, count, time, low, high, colour) {
  panel.inside((pen) => {
    pen.fillStyle = colour;
    for (let k = 0; k < count; ) {
      const x = Math.floor(panel.x(time(k)));
      let least = low(k);
      let most = high(k);
      for (k++; k < count && panel.x(time(k)) < x + 1; k++) {
        least = Math.min(least, low(k));
        most = Math.max(most, high(k));
      }
      pen.fillRect(x, panel.y(most), Math.max(panel.x(time(k)) - x, 1), Math.max(panel.y(least) - panel.y(most), 0.7));
    }
  });
}

// The same above and below, for a waveform of which only the `peaks` are known.
export function drawPeaks(panel, peaks, time, colour) {
  const [low, high] = [(k) => -peaks[k], (k) => peaks[k]];
  drawOutline(panel, peaks.length, time, low, high, colour);
}

// `samples` start at `origin` seconds.
export function drawWave(panel, samples, rate, origin) {
  const [time, value] = [(n) => origin + n / rate, (n) => samples[n]];
  if (samples.length < 12 * panel.width) panel.line(samples.length, time, value, INK, 1);
  else drawOutline(panel, samples.length, time, value, value, INK);
}

export const peakOf = (samples) => samples.reduce((most, each) => Math.max(most, Math.abs(each)), 1e-9);

function drawBand(panel, count, time, value, reach, colour, opacity) {
  const edge = (k, side) => [panel.x(time(k)), panel.y(value(k) + side * reach(k))];
  panel.inside((pen) => {
    pen.beginPath();
    for (let first = 0, k = 0; k <= count; k++) {
      if (k < count && !Number.isNaN(value(k) + reach(k))) continue;
      for (let j = first; j < k; j++) pen[j === first ? "moveTo" : "lineTo"](...edge(j, 1));
      for (let j = k - 1; j >= first; j--) pen.lineTo(...edge(j, -1));
      first = k + 1;
    }
    Object.assign(pen, { fillStyle: colour, globalAlpha: opacity });
    pen.fill();
  });
}

// Solid where measured and dotted where inferred, in the 95 % band. Each array has four values for each frame.
export function drawFormants(panel, { frequency, sd, observed }, time, opacity = 0.22) {
  const count = frequency.length / 4;
  COLOURS.forEach((colour, n) => {
    const value = (k) => frequency[4 * k + n];
    const seen = (k) => (observed[4 * k + n] ? value(k) : NaN);
    drawBand(panel, count, time, value, (k) => 1.96 * sd[4 * k + n], colour, opacity);
    panel.line(count, time, value, colour, 1.3, [2, 3]);
    panel.line(count, time, seen, "#ffffffcc", 3.6);
    panel.line(count, time, seen, colour, 2);
  });
}
