// A wide-band spectrogram, worked out for the pixels at hand.
const BITS = 9;
const SIZE = 2 ** BITS;
const WINDOW = 0.007; // seconds
const RANGE = 55; // dB
const MOST_COLUMNS = 1400;
const COSINES = Float32Array.from({ length: SIZE }, (_, k) => Math.cos((2 * Math.PI * k) / SIZE));
const reversed = (k) => Number.parseInt([...k.toString(2).padStart(BITS, 0)].reverse().join(""), 2);
const REVERSED = Uint16Array.from({ length: SIZE }, (_, k) => reversed(k));

// Radix 2, in place, on values in bit-reversed order.
function transform(real, imaginary) {
  for (let half = 1; half < SIZE; half *= 2) {
    for (let k = 0; k < half; k++) {
      const turn = (k * SIZE) / (2 * half);
      const cosine = COSINES[turn];
      const sine = COSINES[turn + SIZE / 4];
      for (let i = k, j = k + half; i < SIZE; i += 2 * half, j += 2 * half) {
        const a = real[j] * cosine - imaginary[j] * sine;
        const b = real[j] * sine + imaginary[j] * cosine;
        real[j] = real[i] - a;
        imaginary[j] = imaginary[i] - b;
        real[i] += a;
        imaginary[i] += b;
      }
    }
  }
}

// Pre-emphasised, in dB, with the highest bin in the first row. `centre` gives the sample at each column.
function levelsOf(samples, rate, columns, bins, centre) {
  const width = Math.min(Math.round(WINDOW * rate), SIZE);
  const hann = Float32Array.from({ length: width }, (_, n) => Math.sin((Math.PI * (n + 0.5)) / width) ** 2);
  const [real, imaginary, levels] = [SIZE, SIZE, columns * bins].map((size) => new Float32Array(size));
  for (let column = 0; column < columns; column++) {
    const start = Math.round(centre(column) - width / 2);
    real.fill(0);
    imaginary.fill(0);
    for (let n = Math.max(1 - start, 0); n < Math.min(width, samples.length - start); n++) {
      real[REVERSED[n]] = hann[n] * (samples[start + n] - 0.95 * samples[start + n - 1]);
    }
    transform(real, imaginary);
    for (let bin = 0; bin < bins; bin++) {
      levels[(bins - 1 - bin) * columns + column] = 10 * Math.log10(real[bin] ** 2 + imaginary[bin] ** 2 + 1e-30);
    }
  }
  return levels;
}

// `samples` start at `origin` seconds. The picture can be drawn again for as long as the panel keeps its axes.
export function spectrogram(panel, samples, rate, origin) {
  const columns = Math.max(Math.min(Math.ceil(panel.width), MOST_COLUMNS), 1);
  const bins = Math.min(Math.ceil((panel.y1 / rate) * SIZE) + 1, SIZE / 2);
  const centre = (column) => (panel.x0 + ((column + 0.5) / columns) * (panel.x1 - panel.x0) - origin) * rate;
  const levels = levelsOf(samples, rate, columns, bins, centre);
  const loudest = levels.reduce((most, each) => Math.max(most, each), -100);
  const [picture, canvas] = [new ImageData(columns, bins), new OffscreenCanvas(columns, bins)];
  for (let n = 0; n < levels.length; n++) picture.data[4 * n + 3] = 230 * (1 + (levels[n] - loudest) / RANGE);
  canvas.getContext("2d").putImageData(picture, 0, 0);
  return canvas;
}

export function drawSpectrogram(panel, picture, rate) {
  const [top, bottom] = [picture.height, 0].map((bin) => panel.y(((bin - 0.5) * rate) / SIZE));
  panel.inside((pen) => pen.drawImage(picture, panel.left, top, panel.width, bottom - top));
}
