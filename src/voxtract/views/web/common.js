// What all pages share: their data, drawing, and sound.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const COLOURS = ["#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]; // Okabe and Ito's
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function trouble(text) {
  $("trouble").textContent = text;
  $("trouble").hidden = !text;
}

function bytesOf(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  return bytes;
}

const unpack = (arrays) => Object.fromEntries(
  Object.entries(arrays).map(([name, [kind, base64]]) => [name, new window[kind + "Array"](bytesOf(base64).buffer)]));

// A page from disk may not fetch, but it may load a script. Only the parts used last stay in memory.
const parts = new Map(), awaited = new Map(), MOST_PARTS = 24;
window.voxtractPart = (name, arrays) => awaited.get(name)(unpack(arrays));

function part(name) {
  const found = parts.get(name) ?? new Promise((resolve) => {
    if (!data.folder) return resolve(unpack(JSON.parse($("part-" + name).textContent)));
    const script = Object.assign(document.createElement("script"), { src: `${data.folder}${name}.js` });
    awaited.set(name, resolve);
    script.onload = () => script.remove();
    script.onerror = () => trouble(`This page needs the folder ${decodeURIComponent(data.folder)} beside it.`);
    document.head.append(script);
  });
  parts.delete(name);
  parts.set(name, found);
  if (parts.size > MOST_PARTS) parts.delete(parts.keys().next().value);
  return found;
}

function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas, ratio = devicePixelRatio;
  Object.assign(canvas, { width: Math.round(width * ratio), height: Math.round(height * ratio) });
  const pen = canvas.getContext("2d");
  pen.scale(ratio, ratio);
  pen.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  pen.lineJoin = "round";
  return { pen, width, height };
}

// A rectangle of a canvas, with the values at its edges.
class Panel {
  constructor(pen, [left, top, width, height], [x0, x1], [y0, y1]) {
    Object.assign(this, { pen, left, top, width, height, x0, x1, y0, y1 });
  }
  x(value) { return this.left + (value - this.x0) / (this.x1 - this.x0) * this.width; }
  y(value) { return this.top + (this.y1 - value) / (this.y1 - this.y0) * this.height; }
  xAt(pixel) { return this.x0 + (pixel - this.left) / this.width * (this.x1 - this.x0); }
  yAt(pixel) { return this.y1 - (pixel - this.top) / this.height * (this.y1 - this.y0); }

  inside(draw) {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(this.left, this.top, this.width, this.height);
    this.pen.clip();
    draw(this.pen);
    this.pen.restore();
  }

  frame() {
    this.pen.strokeStyle = "#9aa3ad";
    this.pen.lineWidth = 1;
    this.pen.strokeRect(this.left + 0.5, this.top + 0.5, this.width - 1, this.height - 1);
  }

  text(words, x, y, align = "center", baseline = "middle", colour = "#3c444d") {
    Object.assign(this.pen, { fillStyle: colour, textAlign: align, textBaseline: baseline });
    this.pen.fillText(words, x, y);
  }

  xAxis(title) {
    const bottom = this.top + this.height;
    for (const [value, words] of ticks(this.x0, this.x1, this.width / 75)) {
      this.text(words, clamp(this.x(value), 0, this.left + this.width - 3 * words.length), bottom + 6, "center", "top");
      this.pen.fillRect(this.x(value) - 0.5, bottom, 1, 4);
    }
    if (title) this.text(title, this.left + this.width / 2, bottom + 21, "center", "top");
  }

  yAxis(title, unit = 1) {
    for (const [value, words] of ticks(this.y0 / unit, this.y1 / unit, Math.max(this.height / 42, 3))) {
      const y = this.y(value * unit);
      this.text(words, this.left - 6, clamp(y, this.top + 6, this.top + this.height - 5), "right");
      this.pen.fillRect(this.left - 3, y - 0.5, 3, 1);
    }
    if (title) this.side(title);
  }

  side(title) {
    this.pen.save();
    this.pen.translate(7, this.top + this.height / 2);
    this.pen.rotate(-Math.PI / 2);
    this.text(title, 0, 0);
    this.pen.restore();
  }

  upright(value, colour, dashes = []) {
    this.inside((pen) => {
      pen.setLineDash(dashes);
      Object.assign(pen, { strokeStyle: colour, lineWidth: 1 });
      pen.beginPath();
      pen.moveTo(this.x(value), this.top);
      pen.lineTo(this.x(value), this.top + this.height);
      pen.stroke();
    });
  }

  // `value(k)` is NaN where the line breaks.
  line(count, time, value, colour, thickness, dashes = []) {
    this.inside((pen) => {
      pen.beginPath();
      for (let k = 0, drawing = false; k < count; k++) {
        const y = this.y(value(k)), x = this.x(time(k));
        if (!drawing && !isNaN(y)) pen.moveTo(x - 0.5, y);
        if ((drawing = !isNaN(y))) pen.lineTo(x, y);
      }
      pen.setLineDash(dashes);
      Object.assign(pen, { strokeStyle: colour, lineWidth: thickness });
      pen.stroke();
    });
  }
}

function ticks(from, to, most) {
  const low = Math.min(from, to), high = Math.max(from, to), power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * [1, 2, 5, 10].find((size) => (high - low) / (power * size) <= most), found = [];
  for (let k = Math.ceil(low / step - 1e-9); k * step <= high + 1e-9; k++) {
    found.push([k * step, (k * step).toFixed(Math.max(0, -Math.floor(Math.log10(step) + 1e-9)))]);
  }
  return found;
}

const SIZE = 512;
const COSINES = Float32Array.from({ length: SIZE }, (_, k) => Math.cos(2 * Math.PI * k / SIZE));
const REVERSED = Uint16Array.from({ length: SIZE }, (_, k) => parseInt([...k.toString(2).padStart(9, 0)].reverse().join(""), 2));

// Radix 2, in place, on values in bit-reversed order.
function transform(real, imaginary) {
  for (let half = 1; half < SIZE; half *= 2) {
    for (let k = 0; k < half; k++) {
      const turn = k * SIZE / (2 * half), c = COSINES[turn], s = COSINES[turn + SIZE / 4];
      for (let i = k, j = k + half; i < SIZE; i += 2 * half, j += 2 * half) {
        const a = real[j] * c - imaginary[j] * s, b = real[j] * s + imaginary[j] * c;
        real[j] = real[i] - a; imaginary[j] = imaginary[i] - b; real[i] += a; imaginary[i] += b;
      }
    }
  }
}

// Wide-band and pre-emphasised, over 55 dB. `samples` start at `origin` seconds.
function drawSpectrogram(panel, samples, rate, origin) {
  const width = Math.min(Math.round(0.007 * rate), SIZE), columns = Math.min(Math.ceil(panel.width), 1400);
  const bins = Math.min(Math.ceil(panel.y1 / rate * SIZE) + 1, SIZE / 2), levels = new Float32Array(columns * bins);
  const hann = Float32Array.from({ length: width }, (_, n) => Math.sin(Math.PI * (n + 0.5) / width) ** 2);
  const real = new Float32Array(SIZE), imaginary = new Float32Array(SIZE);
  let loudest = -100;
  for (let column = 0; column < columns; column++) {
    const start = Math.round((panel.x0 + (column + 0.5) / columns * (panel.x1 - panel.x0) - origin) * rate - width / 2);
    real.fill(0);
    imaginary.fill(0);
    for (let n = Math.max(1 - start, 0); n < Math.min(width, samples.length - start); n++) {
      real[REVERSED[n]] = hann[n] * (samples[start + n] - 0.95 * samples[start + n - 1]);
    }
    transform(real, imaginary);
    for (let bin = 0; bin < bins; bin++) {
      const level = 10 * Math.log10(real[bin] ** 2 + imaginary[bin] ** 2 + 1e-30);
      levels[(bins - 1 - bin) * columns + column] = level;
      loudest = Math.max(loudest, level);
    }
  }
  const picture = new ImageData(columns, bins), canvas = new OffscreenCanvas(columns, bins);
  for (let n = 0; n < levels.length; n++) picture.data[4 * n + 3] = 230 * (1 + (levels[n] - loudest) / 55);
  canvas.getContext("2d").putImageData(picture, 0, 0);
  const top = panel.y((bins - 0.5) * rate / SIZE), bottom = panel.y(-0.5 * rate / SIZE);
  panel.inside((pen) => pen.drawImage(canvas, panel.left, top, panel.width, bottom - top));
}

// Solid where measured and dotted where inferred, in the 95 % band. Each array has four values for each frame.
function drawFormants(panel, { frequency, sd, observed }, time, opacity = 0.22) {
  const count = frequency.length / 4;
  for (let n = 0; n < 4; n++) {
    const value = (k) => frequency[4 * k + n], edge = (k, side) => [panel.x(time(k)), panel.y(value(k) + side * 1.96 * sd[4 * k + n])];
    panel.inside((pen) => {
      pen.beginPath();
      for (let first = 0, k = 0; k <= count; k++) {
        if (k < count && !isNaN(value(k) + sd[4 * k + n])) continue;
        for (let j = first; j < k; j++) pen[j === first ? "moveTo" : "lineTo"](...edge(j, 1));
        for (let j = k - 1; j >= first; j--) pen.lineTo(...edge(j, -1));
        first = k + 1;
      }
      Object.assign(pen, { fillStyle: COLOURS[n], globalAlpha: opacity });
      pen.fill();
    });
    const seen = (k) => (observed[4 * k + n] ? value(k) : NaN);
    panel.line(count, time, value, COLOURS[n], 1.3, [2, 3]);
    panel.line(count, time, seen, "#ffffffcc", 3.6);
    panel.line(count, time, seen, COLOURS[n], 2);
  }
}

const player = {
  context: null, source: null, began: 0,
  play(samples, rate) {
    this.stop();
    if (!samples.length) return;
    this.context ??= new AudioContext();
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: rate }), fade = Math.min(0.003 * rate, samples.length / 2);
    const peak = samples.reduce((most, each) => Math.max(most, Math.abs(each)), 1e-9);
    buffer.copyToChannel(Float32Array.from(samples, (each, n) => 0.7 * each / peak * Math.min(1, n / fade, (samples.length - n) / fade)), 0);
    const source = this.source = new AudioBufferSourceNode(this.context, { buffer });
    source.onended = () => { if (this.source === source) this.stop(); };
    source.connect(this.context.destination);
    source.start();
    this.began = this.context.currentTime;
    document.body.dataset.playing = buffer.duration.toFixed(3);
  },
  stop() {
    this.source?.stop();
    this.source = null;
    delete document.body.dataset.playing;
  },
  get elapsed() { return this.context.currentTime - this.began; },
};

// Keys that would do something else where they were pressed are left alone.
function onKeys(actions) {
  addEventListener("keydown", (event) => {
    const typing = event.target.matches("input:not([type=checkbox]), select") || (event.key === " " && event.target.matches("button, input"));
    if (typing || event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

// The first index whose value is over `value`.
function after(sorted, value) {
  let low = 0;
  for (let high = sorted.length; low < high;) {
    const middle = (low + high) >> 1;
    if (sorted[middle] > value) high = middle; else low = middle + 1;
  }
  return low;
}
