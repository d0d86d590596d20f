// Sounds side by side. Each spectrogram is drawn from the player's own WAV file, once it comes into view.
const cards = [...document.querySelectorAll(".card")], names = new Map(cards.map((card) => [card, card.firstElementChild.textContent]));

function drawCard(card) {
  const audio = card.querySelector("audio"), canvas = card.querySelector("canvas"), file = bytesOf(audio.getAttribute("src").split(",")[1]).buffer;
  const header = new DataView(file), channels = header.getUint16(22, true), rate = header.getUint32(24, true);
  const samples = new Int16Array(file, 44).filter((_, n) => n % channels === 0), { pen, width, height } = surface(canvas);
  if (!width) return;
  const panel = new Panel(pen, [18, 1, width - 19, height - 21], [0, samples.length / rate], [0, Math.min(rate / 2, 5500)]);
  drawSpectrogram(panel, samples, rate, 0);
  panel.frame();
  panel.xAxis();
  panel.yAxis("", 1000);
  canvas.onclick = (event) => { audio.currentTime = Math.max(panel.xAt(event.offsetX), 0); audio.play().catch(() => {}); };
  card.dataset.drawn = true;
}

const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) if (isIntersecting) { drawCard(target); watcher.unobserve(target); }
}, { rootMargin: "200px" });
const watch = () => cards.forEach((card) => watcher.observe(card));

$("blind").onchange = () => {
  const blind = document.body.classList.toggle("blind", $("blind").checked);
  for (const group of document.querySelectorAll(".cards")) {
    const own = cards.filter((card) => card.parentNode === group).map((card) => [blind ? Math.random() : 0, card]).sort((a, b) => a[0] - b[0]);
    own.forEach(([, card], n) => { card.firstElementChild.textContent = blind ? `Sound ${n + 1}` : names.get(card); group.append(card); });
  }
  watch();
};
addEventListener("play", ({ target }) => document.querySelectorAll("audio").forEach((other) => other !== target && other.pause()), true);
onresize = watch;
watch();
