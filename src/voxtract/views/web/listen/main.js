// Sounds side by side. Each spectrogram is drawn from the player's own WAV file, once it comes into view.
import { Panel, surface } from "common/panel.js";
import { bytesOf } from "common/parts.js";
import { drawSpectrogram, spectrogram } from "common/spectrogram.js";
import "listen/blind.js";

const HEADER = 44; // bytes
const base64Of = (audio) => audio.getAttribute("src").split(",", 2)[1];

function formatOf(audio) {
  const header = new DataView(bytesOf(base64Of(audio).slice(0, 4 * Math.ceil(HEADER / 3))).buffer);
  return { channels: header.getUint16(22, true), rate: header.getUint32(24, true) };
}

function firstChannel(audio) {
  const { channels, rate } = formatOf(audio);
  return {
    rate,
    samples: new Int16Array(bytesOf(base64Of(audio)).buffer, HEADER).filter((_, n) => n % channels === 0),
  };
}

// In Hz. All spectrograms share it, or one formant would lie at different heights in two of them.
const ceiling = Math.min(5500, ...[...document.querySelectorAll("audio")].map((each) => formatOf(each).rate / 2));

// A play that is cut short by a pause is no fault.
function playFrom(audio, seconds) {
  audio.currentTime = seconds;
  audio.play().catch(() => {});
}

function draw(canvas) {
  const card = canvas.parentNode;
  const [audio, start] = [card.querySelector("audio"), Number(card.dataset.start)];
  const { rate, samples } = firstChannel(audio);
  const { pen, width, height } = surface(canvas);
  const span = [start, start + samples.length / rate];
  const panel = new Panel(pen, [30, 1, width - 31, height - 32], span, [0, ceiling]);
  drawSpectrogram(panel, spectrogram(panel, samples, rate, start), rate);
  panel.frame();
  panel.xAxis("Time (s)");
  panel.yAxis("kHz", 1000);
  canvas.onclick = (event) => playFrom(audio, panel.xAt(event.offsetX) - start);
  card.dataset.drawn = true;
}

const inView = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((each) => each.isIntersecting && each.target.clientWidth)) {
      draw(target);
      inView.unobserve(target);
    }
  },
  { rootMargin: "200px" },
);
const resized = new ResizeObserver((entries) => {
  for (const { target } of entries) inView.observe(target);
});

for (const card of document.querySelectorAll(".card")) {
  const [audio, button] = [card.querySelector("audio"), card.querySelector("button")];
  const showState = () => {
    button.textContent = audio.paused ? "Play" : "Stop";
  };
  button.onclick = () => (audio.paused ? playFrom(audio, 0) : audio.pause());
  audio.onpause = showState;
  audio.onplay = () => {
    for (const other of document.querySelectorAll("audio")) if (other !== audio && !audio.paused) other.pause();
    showState();
  };
  resized.observe(card.querySelector("canvas"));
}
