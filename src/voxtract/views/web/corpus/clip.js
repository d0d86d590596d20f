// The token in hand: its sound, and its picture with the marks that can be moved.
import { drawFormants, drawWave, peakOf } from "common/curves.js";
import { $, clamp, data } from "common/page.js";
import { INK, Panel, surface } from "common/panel.js";
import { part } from "common/parts.js";
import * as player from "common/player.js";
import { drawSpectrogram, spectrogram } from "common/spectrogram.js";
import { drawTier, TIER_HEIGHT } from "common/tiers.js";
import { isCorrected, isObstruent, measuresOf, rivalOf, shownValue } from "corpus/measures.js";
import { aimKind, onChange, state } from "corpus/state.js";

const [LEFT, GAP, AXIS] = [44, 3, 33]; // pixels
const CORRECTED = "#f0e442";

// The token that the canvas shows, with its panels. It is null while a clip is loading, so that no click can go astray.
export let shown = null;
let wanted = null;

async function clipOf({ index }) {
  const found = await part(`clips-${Math.floor(index / data.clipsInPart)}`);
  const names = ["pcm", "gain", "start", "frequency", "sd", "observed", "tiers"];
  return Object.fromEntries(names.map((name) => [name, found[`${name} ${index % data.clipsInPart}`]]));
}

async function* soundOf(token) {
  const { pcm, gain } = await clipOf(token);
  yield player.faded(pcm, data.rate, gain);
}

export const play = () => state.token && player.play(data.rate, soundOf(state.token));

function layOut(token, clip) {
  const { pen, width, height } = surface($("clip"));
  const span = [clip.start, clip.start + Math.max(clip.pcm.length / data.rate, data.step)];
  const panel = (top, size, range) => new Panel(pen, [LEFT, top, width - LEFT - 1, size], span, range);
  const obstruent = isObstruent(token);
  const ceiling = obstruent ? data.rate / 2 : clamp(Math.ceil((1.5 * (token.F3 ?? 0)) / 500) * 500, 4000, 7000);
  const foot = height - AXIS - clip.tiers.length * TIER_HEIGHT;
  // A burst is faint beside its vowel, so the waveform of a stop is magnified.
  const reach = peakOf(clip.pcm) * (token.manner === "stop" ? 0.5 : 1.05);
  const wave = panel(1, Math.round(foot * (obstruent ? 0.35 : 0.13)), [-reach, reach]);
  const spectrum = panel(wave.bottom + GAP, foot - wave.bottom - GAP, [0, ceiling]);
  const tiers = clip.tiers.map((_, n) => panel(foot + n * TIER_HEIGHT, TIER_HEIGHT, [0, 1]));
  const picture = spectrogram(spectrum, clip.pcm, data.rate, clip.start);
  return { token, clip, wave, spectrum, tiers, picture, obstruent };
}

function drawFormantMark({ token, spectrum }, { name, title, colour }, value, aimed) {
  spectrum.dot(
    token.time,
    value,
    aimed ? 7 : 5,
    isCorrected(token, name) ? CORRECTED : colour,
    "black",
    aimed ? 2 : 1.2,
  );
  spectrum.label(title, spectrum.x(token.time) + 11, spectrum.y(value) - 9, "left", colour);
}

function drawTimeMark({ token, wave, spectrum }, { name, title, colour }, time, aimed) {
  for (const panel of [wave, spectrum]) {
    panel.upright(time, isCorrected(token, name) ? CORRECTED : "#ffffffcc", [], 4);
    panel.upright(time, colour, [], aimed ? 2 : 1.3);
  }
  const isBurst = name === "burst";
  wave.label(
    title,
    wave.x(time) + (isBurst ? -5 : 5),
    isBurst ? wave.top + 10 : wave.bottom - 10,
    isBurst ? "right" : "left",
    colour,
  );
}

// `moving` is a measure that is being dragged, with its value for now.
export function drawClip(moving = {}) {
  const { token, clip, wave, spectrum, tiers, picture, obstruent } = shown;
  surface($("clip"));
  wave.shade(token.start, token.end, "#0072b214");
  drawWave(wave, clip.pcm, data.rate, clip.start);
  drawSpectrogram(spectrum, picture, data.rate);
  if (!obstruent) drawFormants(spectrum, clip, (k) => clip.start + k * data.step, 0.12);
  for (const edge of [token.start, token.end]) spectrum.upright(edge, "#00000080");
  if (token.manner !== "stop") spectrum.upright(token.time, INK, [4, 3]);
  for (const [n, panel] of tiers.entries()) drawTier(panel, clip.tiers[n]);
  for (const panel of [wave, spectrum, ...tiers]) panel.frame();
  spectrum.yAxis("Frequency (kHz)", 1000);
  tiers.at(-1).xAxis("Time (s)");
  measuresOf(token).forEach((measure, n) => {
    const [value, rival] = [moving[measure.name] ?? shownValue(token, measure.name), rivalOf(token)?.[measure.name]];
    if (rival && Math.abs(rival - value) > 0.02 * rival) {
      spectrum.dot(token.time, rival, 10, null, "white", 3.5);
      spectrum.dot(token.time, rival, 10, null, measure.colour, 1.8);
    }
    if (value !== null)
      (measure.isTime ? drawTimeMark : drawFormantMark)(shown, measure, value, n === state.aims[aimKind()]);
  });
}

async function load() {
  const { token } = state;
  shown = null;
  surface($("clip"));
  delete document.body.dataset.token;
  const clip = token && (await clipOf(token));
  if (!clip || token !== state.token) return;
  shown = layOut(token, clip);
  drawClip();
  document.body.dataset.token = token.index;
}

new ResizeObserver(load).observe($("clip"));
onChange(() => {
  if (wanted === state.token) return shown && drawClip();
  wanted = state.token;
  player.stop();
  load();
});
