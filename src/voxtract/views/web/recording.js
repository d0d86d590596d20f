// One recording on one time axis.
const WIDEST_DETAIL = 40, NARROWEST = 0.01, LONGEST_PLAY = 300; // seconds
const LEFT = 52, TIER = 26, GAP = 6;
const channels = data.channels.map((each) => ({ ...each, ...unpack(each.outline) }));
const view = { start: data.start, end: Math.min(data.end, data.start + 10), cursor: data.start, selection: null };
let channel = channels[0], panels = null, playingFrom = 0, drawing = 0, queued = false;
let loudest = 1;

function partsOf(start, end) {
  const number = (time) => Math.floor(clamp(time, data.start, data.end - 1e-6) / data.partSeconds), found = [];
  for (let n = number(start); n <= number(end); n++) found.push(part(`${channel.number}-${n}`));
  return Promise.all(found);
}

function samplesOf(loaded, start, end) {
  const first = Math.round(start * data.rate), out = new Float32Array(Math.max(Math.round(end * data.rate) - first, 0));
  for (const { pcm, gain: [gain], first: [own] } of loaded) {
    for (let n = Math.max(own - first, 0); n < Math.min(own + pcm.length - first, out.length); n++) out[n] = gain * pcm[n + first - own];
  }
  return out;
}

// The frames from `start` to `end`, as one run.
function framesOf(loaded, start, end) {
  const first = Math.floor(start / data.step), count = Math.ceil(end / data.step) + 1 - first, out = { time: (k) => (first + k) * data.step };
  for (const [name, size] of Object.entries({ frequency: 4, bandwidth: 4, sd: 4, observed: 4, lpc: 4, f0: 1 })) {
    out[name] = new Float32Array(count * size).fill(NaN);
    for (const each of loaded) {
      const offset = each.first[1] - first, from = Math.max(-offset, 0);
      if (offset < count) out[name].set(each[name].subarray(from * size, (count - offset) * size), (offset + from) * size);
    }
  }
  return out;
}

function layOut(pen, width, height) {
  const free = height - 40 - data.tiers.length * TIER - 3 * GAP, span = [view.start, view.end];
  let top = 1;
  const next = (size, range, gap = GAP) => new Panel(pen, [LEFT, (top += size + gap) - size - gap, width - LEFT - 1, size], span, range);
  return {
    wave: next(0.19 * free, [-1.1 * loudest, 1.25 * loudest]), spectrum: next(0.61 * free, [0, Math.min(channel.ceiling, data.rate / 2)]),
    pitch: next(0.2 * free, channel.pitchRange, data.tiers.length ? GAP : 0), tiers: data.tiers.map(() => next(TIER, [0, 1], 0)),
  };
}

// `size(k)` gives the lowest and highest of value k, which lies at `time(k)`.
function drawOutline(panel, count, time, low, high, colour) {
  panel.inside((pen) => {
    pen.fillStyle = colour;
    for (let k = 0; k < count;) {
      const x = Math.floor(panel.x(time(k)));
      let least = low(k), most = high(k);
      for (k++; k < count && panel.x(time(k)) < x + 1; k++) [least, most] = [Math.min(least, low(k)), Math.max(most, high(k))];
      pen.fillRect(x, panel.y(most), Math.max(panel.x(time(k)) - x, 1), Math.max(panel.y(least) - panel.y(most), 0.7));
    }
  });
}

function drawWave(panel, samples, origin) {
  const columns = Math.floor(panel.width), size = samples.length / columns;
  if (size < 12) return panel.line(samples.length, (n) => origin + n / data.rate, (n) => samples[n], "#1b1f24", 1);
  const lows = new Float32Array(columns), highs = new Float32Array(columns);
  for (let column = 0, n = 0; column < columns; column++) {
    let low = samples[n], high = low;
    for (; n < (column + 1) * size - 1; n++) { low = Math.min(low, samples[n + 1]); high = Math.max(high, samples[n + 1]); }
    lows[column] = low; highs[column] = high;
  }
  drawOutline(panel, columns, (k) => origin + k * size / data.rate, (k) => lows[k], (k) => highs[k], "#1b1f24");
}

function drawTier(panel, tier) {
  const first = Math.max(after(tier.starts, view.start) - 1, 0), stop = after(tier.starts, view.end);
  if (stop - first < panel.width / 3) panel.inside((pen) => {
    pen.font = pen.font.replace("12px", "14px");
    for (let n = first; n < stop; n++) {
      const left = panel.x(tier.starts[n]), right = panel.x(tier.ends[n]), point = tier.starts[n] === tier.ends[n];
      const from = Math.max(left, panel.left), to = Math.min(right, panel.left + panel.width), middle = panel.top + TIER / 2 + 1;
      pen.fillStyle = "#9aa3ad";
      for (const x of [left, right]) pen.fillRect(Math.round(x), panel.top, 1, TIER);
      if (point) panel.text(tier.labels[n], left + 3, middle, "left", "middle", "#1b1f24");
      else if (pen.measureText(tier.labels[n]).width < to - from) panel.text(tier.labels[n], (from + to) / 2, middle, "center", "middle", "#1b1f24");
    }
  });
  let name = tier.name.replace(/^.* - /, "");
  while (panel.pen.measureText(name).width > LEFT - 5) name = name.slice(0, -1);
  panel.text(name, LEFT - 4, panel.top + TIER / 2, "right");
}

async function draw() {
  const turn = ++drawing, { start, end } = view, detailed = end - start <= WIDEST_DETAIL;
  const loaded = detailed ? await partsOf(start - 0.02, end + 0.02) : null;
  if (turn !== drawing) return;
  const { pen, width, height } = surface($("plot")), samples = detailed && samplesOf(loaded, start - 0.01, end + 0.01);
  const outlineTime = (k) => data.start + k * data.outlineStep, { peaks } = channel;
  const shown = peaks.subarray(Math.floor((start - data.start) / data.outlineStep), Math.ceil((end - data.start) / data.outlineStep) + 1);
  loudest = shown.reduce((most, each) => Math.max(most, each), 1e-9);
  const { wave, spectrum, pitch, tiers } = panels = layOut(pen, width, height);
  if (detailed) {
    const frames = framesOf(loaded, start, end), count = frames.f0.length;
    drawWave(wave, samples, Math.round((start - 0.01) * data.rate) / data.rate);
    if (end - start < width / 250) wave.inside(() => {
      pen.fillStyle = COLOURS[0];
      for (const each of loaded) for (const time of each.closures) pen.fillRect(wave.x(time) - 0.5, wave.top, 1, 8);
    });
    drawSpectrogram(spectrum, samples, data.rate, start - 0.01);
    drawFormants(spectrum, frames, frames.time);
    if ($("lpc").checked) spectrum.inside(() => {
      Object.assign(pen, { fillStyle: "#f0e442", strokeStyle: "black", lineWidth: 0.6 });
      frames.lpc.forEach((value, n) => {
        const square = [spectrum.x(frames.time(n >> 2)) - 1.6, spectrum.y(value) - 1.6, 3.2, 3.2];
        pen.fillRect(...square);
        pen.strokeRect(...square);
      });
    });
    pitch.line(count, frames.time, (k) => frames.f0[k], COLOURS[1], 2);
  } else {
    drawOutline(wave, peaks.length, outlineTime, (k) => -peaks[k], (k) => peaks[k], "#1b1f24");
    spectrum.text(`Zoom in to ${WIDEST_DETAIL} s for the spectrogram`, LEFT + spectrum.width / 2, spectrum.top + spectrum.height / 2);
    pitch.inside(() => {
      pen.fillStyle = COLOURS[1];
      channel.f0.forEach((value, k) => { if (value && outlineTime(k) > start && outlineTime(k) < end) pen.fillRect(pitch.x(outlineTime(k)), pitch.y(value), 1, 1); });
    });
  }
  tiers.forEach((panel, n) => drawTier(panel, data.tiers[n]));
  for (const panel of [wave, spectrum, pitch, ...tiers]) panel.frame();
  spectrum.yAxis("Frequency (kHz)", 1000);
  pitch.yAxis("F0 (Hz)");
  (tiers.at(-1) ?? pitch).xAxis("Time (s)");
  drawOverview();
  drawMarks();
  Object.assign(document.body.dataset, { start: start.toFixed(3), end: end.toFixed(3) });
}

function drawOverview() {
  const { pen, width, height } = surface($("overview")), { peaks } = channel, top = peaks.reduce((most, each) => Math.max(most, each), 1e-9);
  const panel = panels.overview = new Panel(pen, [LEFT, 1, width - LEFT - 1, height - 2], [data.start, data.end], [-top, top]);
  drawOutline(panel, peaks.length, (k) => data.start + k * data.outlineStep, (k) => -peaks[k], (k) => peaks[k], "#b6bec7");
  const box = [panel.x(view.start), 1, Math.max(panel.x(view.end) - panel.x(view.start), 2), height - 2];
  Object.assign(pen, { fillStyle: "#0072b21f", strokeStyle: COLOURS[1] });
  pen.fillRect(...box);
  pen.strokeRect(...box);
}

function drawMarks() {
  const { pen, width, height } = surface($("marks")), all = new Panel(pen, [LEFT, 1, width - LEFT - 1, height - 46], [view.start, view.end], [0, 1]);
  if (view.selection) all.inside(() => {
    pen.fillStyle = "#0072b226";
    pen.fillRect(all.x(view.selection[0]), 0, all.x(view.selection[1]) - all.x(view.selection[0]), height);
  });
  all.upright(view.cursor, "#1b1f24", [4, 3]);
  if (player.source) all.upright(playingFrom + player.elapsed, COLOURS[0]);
  $("play").textContent = player.source ? "Stop" : "Play";
  $("fit").disabled = !view.selection;
}

async function point(time) {
  const frame = clamp(Math.round(time / data.step), Math.ceil(data.start / data.step - 1e-7), Math.floor(data.end / data.step + 1e-7));
  const cursor = view.cursor = frame * data.step;
  drawMarks();
  const loaded = view.end - view.start <= WIDEST_DETAIL ? await partsOf(cursor - data.step, cursor + data.step) : [];
  if (cursor !== view.cursor) return;
  const found = framesOf(loaded, (frame + 0.25) * data.step, (frame + 0.25) * data.step), shown = (value, digits) => (isNaN(value) ? "–" : value.toFixed(digits));
  $("time").textContent = `${cursor.toFixed(2)} s`;
  $("f0").textContent = `F0 ${shown(found.f0[0], 2)}`;
  for (let n = 0; n < 4; n++) {
    const [value, sd] = [found.frequency[n], found.sd[n]];
    $(`F${n + 1}`).textContent = `F${n + 1} ${shown(value, 1)}${isNaN(sd) ? "" : ` ± ${sd.toFixed(1)}`}${found.observed[n] || isNaN(value) ? "" : "*"}`;
    $(`F${n + 1}`).title = `Bandwidth ${shown(found.bandwidth[n], 1)} Hz`;
  }
}

function redraw() {
  if (!queued) requestAnimationFrame(() => { queued = false; draw(); });
  queued = true;
}

function show(start, end) {
  const length = Math.min(Math.max(end - start, NARROWEST), data.end - data.start);
  view.start = clamp(start, data.start, data.end - length);
  view.end = view.start + length;
  redraw();
}

const pan = (share) => show(view.start + share * (view.end - view.start), view.end + share * (view.end - view.start));
const inView = (time) => (time > view.start && time < view.end ? time : (view.start + view.end) / 2);

function zoom(factor, time = inView(view.cursor)) {
  factor = Math.max(factor, NARROWEST / (view.end - view.start));
  show(time + (view.start - time) * factor, time + (view.end - time) * factor);
}

async function play(start, end) {
  end = Math.min(end, start + LONGEST_PLAY);
  player.play(samplesOf(await partsOf(start, end), start, end), data.rate);
  playingFrom = start;
  const source = player.source, follow = () => { drawMarks(); if (source && player.source === source) requestAnimationFrame(follow); };
  follow();
}

const toggle = () => (player.source ? player.stop() : play(...(view.selection ?? [view.start, view.end])));
const timeOf = (event, panel = panels.wave) => clamp(panel.xAt(event.offsetX), panel.x0, panel.x1);
const fit = () => view.selection && show(...view.selection);
const all = () => show(data.start, data.end);

// A click on a label selects and plays it, and one elsewhere plays on from there.
let pressed = null;
$("plot").onpointerdown = (event) => { pressed = panels && event; $("plot").setPointerCapture(event.pointerId); };
$("plot").onpointercancel = () => { pressed = null; };
$("plot").onpointermove = (event) => {
  if (!panels) return;
  if (pressed && Math.abs(event.offsetX - pressed.offsetX) > 4) view.selection = [timeOf(pressed), timeOf(event)].sort((a, b) => a - b);
  point(timeOf(event));
};
$("plot").onpointerup = (event) => {
  if (!pressed) return;
  const time = timeOf(event), tier = data.tiers[panels.tiers.findIndex((each) => event.offsetY >= each.top && event.offsetY < each.top + TIER)];
  if (Math.abs(event.offsetX - pressed.offsetX) <= 4) {
    const n = tier && after(tier.starts, time) - 1;
    view.selection = tier && tier.ends[n] > time ? [Math.max(tier.starts[n], data.start), Math.min(tier.ends[n], data.end)] : null;
  }
  pressed = null;
  point(time);
  play(...(view.selection ?? [time, view.end]));
};
$("plot").addEventListener("wheel", (event) => {
  if (!panels) return;
  event.preventDefault();
  const scale = event.deltaMode ? 30 : 1, sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
  if (sideways) pan(scale * (event.deltaX || event.deltaY) / 800); else zoom(Math.exp(scale * event.deltaY / 400), timeOf(event));
}, { passive: false });
$("overview").onpointerdown = $("overview").onpointermove = (event) => {
  if (!(event.buttons && panels?.overview)) return;
  const middle = timeOf(event, panels.overview), half = (view.end - view.start) / 2;
  show(middle - half, middle + half);
};
$("channel").onchange = () => { channel = channels[$("channel").selectedIndex]; redraw(); point(view.cursor); };
$("lpc").onchange = onresize = redraw;
Object.entries({ play: toggle, in: () => zoom(0.5), out: () => zoom(2), fit, all }).forEach(([id, act]) => { $(id).onclick = act; });
const nudge = (frames) => { point(view.cursor + frames * data.step); if (inView(view.cursor) !== view.cursor) pan(frames / 4); };
onKeys({
  " ": toggle, ArrowLeft: () => pan(-0.25), ArrowRight: () => pan(0.25), "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2),
  ",": () => nudge(-1), ".": () => nudge(1), s: fit, a: all, l: () => $("lpc").click(),
  Home: () => pan(-1e9), End: () => pan(1e9), Escape: () => { view.selection = null; player.stop(); drawMarks(); },
});
$("plot").style.minHeight = `${380 + data.tiers.length * TIER}px`;
draw().then(() => point(view.cursor));
