// The tokens of a corpus: a chart for each speaker, a list to review, and the reviewer's decisions.
const tokens = data.tokens, FORMANTS = ["F1", "F2", "F3"], PAGE = 100, STORE = `voxtract-${data.identity}`;
const byDoubt = tokens.file.map((_, n) => n).sort((a, b) => tokens.doubt[b] - tokens.doubt[a] || a - b);
const distinct = (values) => [...new Set(values)].sort((a, b) => a.localeCompare(b, undefined, { numeric: true }));
const speakers = distinct(tokens.speaker), vowels = distinct(tokens.vowel), colours = new Map(vowels.map((each, n) => [each, COLOURS[n % COLOURS.length]]));
const rows = new Map();
let listed = [], current = byDoubt[0], chart = null, spectrum = null, points = [];

// A decision is { reject: true } or the corrected values. Null undoes one that the page was made with.
function stored() {
  const given = data.decided.map(([n, status, ...values]) => [n, status === "rejected" ? { reject: true } : changed(n, values)]);
  try {
    return { ...Object.fromEntries(given), ...JSON.parse(localStorage.getItem(STORE)) };
  } catch {
    return Object.fromEntries(given);
  }
}

function changed(n, values) {
  return Object.fromEntries(FORMANTS.map((name, k) => [name, values[k]]).filter(([name, value]) => value !== null && value !== tokens[name][n]));
}

let decisions = stored();
const valueOf = (name, n) => decisions[n]?.[name] ?? tokens[name][n];
const statusOf = (n) => (decisions[n] ? (decisions[n].reject ? "rejected" : "corrected") : tokens.status[n]);

function decide(decision) {
  try {
    localStorage.setItem(STORE, JSON.stringify({ ...JSON.parse(localStorage.getItem(STORE)), [current]: decision }));
    trouble("");
  } catch {
    trouble("This browser does not keep the decisions: download them before you close the page.");
  }
  decisions[current] = decision;
  if (rows.has(current)) fill(rows.get(current), current);
  refresh();
}

function correct(values) {
  const known = values.filter((value) => value !== null);
  if (!known.every((value, k) => value >= 50 && value <= 10000 && (!k || value > known[k - 1]))) {
    return trouble("F1, F2 and F3 must rise in that order, from 50 to 10000 Hz.");
  }
  const own = changed(current, values);
  decide(Object.keys(own).length ? own : null);
}

function fill(row, n) {
  const hertz = (name) => (valueOf(name, n)?.toFixed(1) ?? "") + (decisions[n]?.[name] || tokens[`${name}_sd`][n] === null ? "" : ` ± ${tokens[`${name}_sd`][n].toFixed(1)}`);
  const cells = [tokens.doubt[n].toFixed(1), tokens.label[n], tokens.word[n], ...FORMANTS.map(hertz), tokens.speaker[n], tokens.file[n], tokens.time[n].toFixed(3), statusOf(n)];
  row.replaceChildren(...cells.map((text, k) => Object.assign(document.createElement("td"), { textContent: text, className: [0, 3, 4, 5, 8].includes(k) ? "number" : "" })));
  row.className = statusOf(n) === "rejected" ? "rejected" : "";
  row.ariaSelected = n === current;
}

function listMore() {
  for (const n of listed.slice(rows.size, rows.size + PAGE)) {
    const row = $("rows").insertRow();
    row.onclick = () => choose(n);
    rows.set(n, row);
    fill(row, n);
  }
}

function filter() {
  const speaker = speakers[$("speaker").selectedIndex - 1], vowel = vowels[$("vowel").selectedIndex - 1];
  listed = byDoubt.filter((n) => (speaker ?? tokens.speaker[n]) === tokens.speaker[n] && (vowel ?? tokens.vowel[n]) === tokens.vowel[n]);
  $("listed").textContent = `${listed.length} tokens`;
  $("rows").replaceChildren();
  rows.clear();
  listMore();
  if (listed.length) choose(listed[0], false);
}

function choose(n, sounding = true) {
  if (rows.has(current)) rows.get(current).ariaSelected = false;
  current = n;
  if (rows.has(n)) rows.get(n).ariaSelected = true;
  refresh();
  if (sounding) play();
}

function move(step) {
  const place = clamp(listed.indexOf(current) + step, 0, listed.length - 1);
  if (!listed.length) return;
  if (place >= rows.size - 5) listMore();
  choose(listed[place]);
  const row = rows.get(current), box = $("scroll");
  if (row) box.scrollTop = clamp(box.scrollTop, row.offsetTop + row.offsetHeight - box.clientHeight, row.offsetTop - row.offsetHeight);
}

function refresh() {
  const count = Object.values(decisions).filter(Boolean).length, word = tokens.word[current];
  $("tally").textContent = `${count} decision${count === 1 ? "" : "s"}`;
  $("chosen").textContent = `${tokens.label[current]}${word ? ` in “${word}”` : ""} · ${tokens.file[current]} · ${statusOf(current)}`;
  for (const name of FORMANTS) $(name).value = valueOf(name, current) ?? "";
  $("undo").disabled = !decisions[current];
  drawChart();
  drawClip();
}

function drawChart() {
  const speaker = tokens.speaker[current], { pen, width, height } = surface($("chart")), chosen = vowels[$("vowel").selectedIndex - 1];
  points = byDoubt.filter((n) => tokens.speaker[n] === speaker && valueOf("F1", n) && valueOf("F2", n));
  const range = (name) => {
    const values = points.map((n) => valueOf(name, n)), low = values.reduce((a, b) => Math.min(a, b), values[0] ?? 300), high = values.reduce((a, b) => Math.max(a, b), low);
    return [high + 0.06 * (high - low) + 20, low - 0.06 * (high - low) - 20];
  };
  chart = new Panel(pen, [58, 1, width - 60, height - 38], range("F2"), range("F1"));
  const place = (n) => [chart.x(valueOf("F2", n)), chart.y(valueOf("F1", n))], good = new Map(vowels.map((each) => [each, []]));
  for (const n of points) {
    const status = statusOf(n), solid = status === "ok" || status === "corrected", [x, y] = place(n), colour = colours.get(tokens.vowel[n]);
    Object.assign(pen, { fillStyle: colour, strokeStyle: colour, globalAlpha: chosen !== undefined && chosen !== tokens.vowel[n] ? 0.08 : clamp(20 / Math.sqrt(points.length), 0.25, 0.75) });
    pen.beginPath();
    if (status === "rejected") for (const side of [-3, 3]) { pen.moveTo(x - 3, y - side); pen.lineTo(x + 3, y + side); } else pen.arc(x, y, points.length > 2000 ? 1.8 : 3, 0, 7);
    if (solid) { pen.fill(); good.get(tokens.vowel[n]).push(n); } else pen.stroke();
  }
  pen.save();
  Object.assign(pen, { globalAlpha: 1, font: pen.font.replace("12px", "bold 15px"), strokeStyle: "white", lineWidth: 4, textAlign: "center", textBaseline: "middle" });
  for (const [vowel, own] of good) {
    const [x, y] = [0, 1].map((axis) => own.map((n) => place(n)[axis]).sort((a, b) => a - b)[own.length >> 1]);
    pen.strokeText(vowel, x, y - 11);
    chart.text(vowel, x, y - 11, "center", "middle", colours.get(vowel));
  }
  pen.restore();
  Object.assign(pen, { globalAlpha: 1, strokeStyle: "black", lineWidth: 2 });
  pen.beginPath();
  if (points.includes(current)) pen.arc(...place(current), 8, 0, 7);
  pen.stroke();
  chart.frame();
  chart.xAxis("F2 (Hz)");
  chart.yAxis("F1 (Hz)");
  $("charted").textContent = `${speaker} · ${points.length} tokens`;
}

async function clipOf(n) {
  const found = await part(`clips-${Math.floor(n / data.clipsInPart)}`), own = (name) => found[`${name} ${n % data.clipsInPart}`];
  return { pcm: own("pcm"), start: own("first")[0] * data.step, frequency: own("frequency"), sd: own("sd"), observed: own("observed") };
}

async function drawClip() {
  const n = current, clip = await clipOf(n);
  if (n !== current) return;
  const { pen, width, height } = surface($("clip")), ceiling = clamp(Math.ceil(1.5 * (tokens.F3[n] ?? 0) / 500) * 500, 4000, 7000);
  spectrum = new Panel(pen, [40, 1, width - 42, height - 38], [clip.start, clip.start + Math.max(clip.pcm.length / data.rate, data.step)], [0, ceiling]);
  drawSpectrogram(spectrum, clip.pcm, data.rate, clip.start);
  drawFormants(spectrum, clip, (k) => clip.start + k * data.step, 0.12);
  for (const edge of [tokens.start[n], tokens.end[n]]) spectrum.upright(edge, "black");
  spectrum.upright(tokens.time[n], "black", [4, 3]);
  FORMANTS.forEach((name, k) => {
    Object.assign(pen, { fillStyle: decisions[n]?.[name] ? "#f0e442" : COLOURS[k], strokeStyle: "black", lineWidth: 1.2 });
    pen.beginPath();
    if (valueOf(name, n)) pen.arc(spectrum.x(tokens.time[n]), spectrum.y(valueOf(name, n)), 5, 0, 7);
    pen.fill();
    pen.stroke();
  });
  spectrum.frame();
  spectrum.xAxis("Time (s)");
  spectrum.yAxis("Frequency (kHz)", 1000);
  document.body.dataset.token = n;
}

const play = async () => player.play((await clipOf(current)).pcm, data.rate);

function download() {
  // As in voxtract's own tables, text that a spreadsheet would run is made inert.
  const quoted = (text) => `"${text.replaceAll('"', '""')}"`, inert = (text, mark) => quoted(/^\s*[=+\-@]/.test(text) ? mark + text : text);
  const lines = Object.entries(decisions).filter(([, decision]) => decision).map(([n, decision]) => [
    inert(tokens.file[n], "./"), inert(tokens.speaker[n], "'"), tokens.token[n], inert(tokens.label[n], "'"), tokens.start[n], tokens.time[n],
    decision.reject ? "reject" : "correct", ...FORMANTS.map((name) => decision[name] ?? ""),
  ].join());
  const file = new Blob([`\ufefffile,speaker,token,label,start,time,decision,F1,F2,F3\n${lines.map((line) => line + "\n").join("")}`], { type: "text/csv" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: "corrections.csv" }).click();
}

const nearest = (items, distance) => items.reduce((best, each) => (distance(each) < distance(best) ? each : best));
$("chart").onclick = ({ offsetX, offsetY }) => {
  const distance = (n) => Math.hypot(chart.x(valueOf("F2", n)) - offsetX, chart.y(valueOf("F1", n)) - offsetY);
  if (points.length && distance(nearest(points, distance)) < 20) choose(nearest(points, distance));
};
$("clip").onclick = ({ offsetX, offsetY }) => {
  if (!spectrum || offsetX < spectrum.left || offsetY > spectrum.top + spectrum.height) return;
  const hertz = Math.round(spectrum.yAt(offsetY)), values = FORMANTS.map((name) => valueOf(name, current));
  values[nearest([0, 1, 2], (k) => Math.abs((values[k] ?? 500 + 1000 * k) - hertz))] = hertz;
  correct(values);
};
$("decision").onsubmit = (event) => {
  event.preventDefault();
  correct(FORMANTS.map((name) => ($(name).value === "" ? tokens[name][current] : Number($(name).value))));
};
const reject = () => decide({ reject: true }), undo = () => decide(null);
Object.entries({ reject, undo, play, export: download }).forEach(([id, act]) => { $(id).onclick = act; });
$("speaker").append(...["All speakers", ...speakers].map((name) => new Option(name)));
$("vowel").append(...["All vowels", ...vowels].map((name) => new Option(name)));
$("speaker").onchange = $("vowel").onchange = filter;
$("scroll").onscroll = () => { if ($("scroll").scrollTop + 2 * $("scroll").clientHeight > $("scroll").scrollHeight) listMore(); };
onstorage = () => { decisions = stored(); rows.forEach(fill); refresh(); }; // the same page in another tab
onresize = refresh;
onKeys({ ArrowDown: () => move(1), ArrowUp: () => move(-1), " ": play, r: reject, u: undo });
filter();
