// The panels that share the time axis.
import { drawFormants, drawPeaks, drawWave, peakOf } from "common/curves.js";
import { $, after, clamp, data, extent } from "common/page.js";
import { COLOURS, INK, Panel, surface } from "common/panel.js";
import { drawSpectrogram, spectrogram } from "common/spectrogram.js";
import { drawTier, TIER_HEIGHT } from "common/tiers.js";
import { framesOf, partsOf, samplesOf } from "recording/signal.js";
import { channel, view } from "recording/view.js";

const WIDEST_DETAIL = 40; // seconds
const MARGIN = 0.01; // seconds of sound beyond the view, for the spectrogram's windows
const [GAP, AXIS, WIDEST_NAME] = [4, 33, 190]; // pixels
export const outlineTime = (k) => data.start + k * data.outlineStep;

// As they were last drawn.
export let panels = null;
let turn = 0;

function layOut({ pen, width, height }, { loudest, egg, f0 }) {
  const names = data.tiers.map(({ name }) => pen.measureText(name).width + 6);
  const left = clamp(Math.max(...names), 56, Math.min(WIDEST_NAME, width / 4));
  const free = (height - AXIS - data.tiers.length * TIER_HEIGHT - 4 * GAP) / (egg ? 1.13 : 1);
  let top = 1;
  function next(size, range, gap = GAP) {
    top += size + gap;
    return new Panel(pen, [left, top - size - gap, width - left - 1, size], [view.start, view.end], range);
  }
  const [usualLow, usualHigh] = channel().pitchRange;
  const [low, high] = extent(f0, [usualHigh, usualLow]);
  return {
    wave: next(0.18 * free, [-1.1 * loudest, 1.25 * loudest]),
    egg: egg && next(0.13 * free, [-1.1 * peakOf(egg), 1.1 * peakOf(egg)]),
    spectrum: next(0.62 * free, [0, Math.min(channel().ceiling, data.rate / 2)]),
    pitch: next(0.2 * free, [Math.min(usualLow, 0.93 * low), Math.max(usualHigh, 1.07 * high)]),
    tiers: data.tiers.map(() => next(TIER_HEIGHT, [0, 1], 0)),
  };
}

function drawLpc(panel, frames) {
  panel.inside((pen) => {
    Object.assign(pen, { fillStyle: "#f0e442", strokeStyle: "black", lineWidth: 0.6 });
    frames.lpc.forEach((value, n) => {
      const square = [panel.x(frames.time(n >> 2)) - 1.6, panel.y(value) - 1.6, 3.2, 3.2];
      pen.fillRect(...square);
      pen.strokeRect(...square);
    });
  });
}

function drawEvents(wave, parts) {
  wave.inside((pen) => {
    pen.fillStyle = COLOURS[0];
    for (const each of parts) for (const time of each.closures) pen.fillRect(wave.x(time) - 0.5, wave.top, 1, 8);
  });
  for (const { starts, ends, bursts } of data.tiers.filter(
    (tier) => tier.bursts && tier.channel === channel().number,
  )) {
    for (let n = Math.max(after(starts, view.start) - 1, 0); starts[n] < view.end; n++) {
      wave.upright(bursts[n] === starts[n] ? ends[n] : starts[n], COLOURS[1], [3, 2]);
      wave.upright(bursts[n], COLOURS[0]);
    }
  }
}

function drawDetail(canvas, parts) {
  const [start, end] = [Math.round((view.start - MARGIN) * data.rate) / data.rate, view.end + MARGIN];
  const samples = samplesOf(parts, start, end);
  const egg = channel().hasEgg && samplesOf(parts, start, end, true);
  const frames = framesOf(parts, Math.floor(view.start / data.step), Math.ceil(view.end / data.step));
  const own = layOut(canvas, { loudest: peakOf(samples), egg, f0: frames.f0 });
  drawWave(own.wave, samples, data.rate, start);
  if (egg) drawWave(own.egg, egg, data.rate, start);
  if (end - start < canvas.width / 250) drawEvents(own.wave, parts);
  drawSpectrogram(own.spectrum, spectrogram(own.spectrum, samples, data.rate, start), data.rate);
  drawFormants(own.spectrum, frames, frames.time);
  if (view.lpc) drawLpc(own.spectrum, frames);
  own.pitch.line(frames.f0.length, frames.time, (k) => frames.f0[k], COLOURS[1], 2);
  return own;
}

function drawFromAfar(canvas) {
  const first = Math.floor((view.start - data.start) / data.outlineStep);
  const stop = Math.ceil((view.end - data.start) / data.outlineStep) + 1;
  const [peaks, f0] = [channel().peaks.subarray(first, stop), channel().f0.subarray(first, stop)];
  const time = (k) => outlineTime(first + k);
  const own = layOut(canvas, { loudest: peakOf(peaks), f0 });
  const { spectrum, pitch } = own;
  drawPeaks(own.wave, peaks, time, INK);
  const advice = `Zoom in to ${WIDEST_DETAIL} s for the spectrogram${channel().hasEgg ? " and the EGG" : ""}`;
  spectrum.text(advice, spectrum.left + spectrum.width / 2, spectrum.top + spectrum.height / 2);
  pitch.inside((pen) => {
    pen.fillStyle = COLOURS[1];
    for (const [k, value] of f0.entries()) pen.fillRect(pitch.x(time(k)), pitch.y(value), 1, 1);
  });
  return own;
}

// A name that is too long loses its middle, since its start says whose tier it is and its end what it holds.
function drawName(panel, name) {
  let shown = name;
  for (let kept = name.length - 1; kept > 1 && panel.pen.measureText(shown).width > panel.left - 5; kept--) {
    shown = `${name.slice(0, Math.ceil(kept / 2))}…${name.slice(-Math.floor(kept / 2))}`;
  }
  panel.text(shown, panel.left - 4, panel.top + TIER_HEIGHT / 2, "right");
}

// Whether it was drawn: a later call overtakes one that is still waiting for its parts.
export async function drawPlot() {
  const own = ++turn;
  const detailed = view.end - view.start <= WIDEST_DETAIL;
  const parts = detailed && (await partsOf(channel(), view.start - 2 * MARGIN, view.end + 2 * MARGIN));
  if (own !== turn) return false;
  panels = detailed ? drawDetail(surface($("plot")), parts) : drawFromAfar(surface($("plot")));
  const { wave, egg, spectrum, pitch, tiers } = panels;
  tiers.forEach((panel, n) => {
    drawTier(panel, data.tiers[n]);
    drawName(panel, data.tiers[n].name);
  });
  for (const panel of [wave, egg, spectrum, pitch, ...tiers].filter(Boolean)) panel.frame();
  if (egg) egg.side("EGG");
  spectrum.yAxis("Frequency (kHz)", 1000);
  pitch.yAxis("F0 (Hz)");
  (tiers.at(-1) ?? pitch).xAxis("Time (s)");
  return true;
}

$("stage").style.minHeight = `${(channel().hasEgg ? 290 : 260) + data.tiers.length * TIER_HEIGHT}px`;
