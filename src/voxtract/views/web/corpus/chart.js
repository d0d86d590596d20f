// The speaker's tokens that are measured like the one in hand: by their formants, their VOT or their spectra.
import { setPressed } from "common/controls.js";
import { $, clamp, data, element, extent } from "common/page.js";
import { Panel, surface } from "common/panel.js";
import { nameOf, shownValue, statusOf, summaryOf, votOf } from "corpus/measures.js";
import { meets, onChange, phones, state } from "corpus/state.js";
import { tokens } from "corpus/tokens.js";

const REACH = 12; // pixels from a point, within which the pointer means it
const GOOD = ["ok", "accepted", "corrected"];
const colourOf = (phone) => data.palette[phones.indexOf(phone) % data.palette.length] ?? "grey";
const formant = (name) => ({ title: `${name} (Hz)`, of: (token) => shownValue(token, name), falling: true });

// With no `y`, each phone has a row.
const BY_FORMANTS = { x: formant("F2"), y: formant("F1") };
const CHARTS = {
  stop: { x: { title: "VOT (ms)", of: votOf } },
  fricative: { x: { title: "Centre of gravity (Hz)", of: (token) => token.centre_of_gravity } },
};
const chartOf = (token) => CHARTS[token.manner] ?? BY_FORMANTS;
const bySpeaker = Map.groupBy(tokens, ({ speaker }) => speaker);
export let panel = null;
let points = [];

function range(values, falling) {
  const [low, high] = extent(values, [0, 100]);
  const margin = 0.07 * (high - low) + 0.02 * Math.abs(high) + 1;
  return falling ? [high + margin, low - margin] : [low - margin, high + margin];
}

function drawPoint({ token, x, y }, opacity) {
  const { pen } = panel;
  const [status, colour] = [statusOf(token), colourOf(token.phone)];
  pen.globalAlpha = meets(token, { phone: state.chosen.phone }) ? opacity : 0.1;
  if (status === "rejected") panel.text("×", panel.x(x), panel.y(y), "center", "middle", colour);
  else panel.dot(x, y, points.length > 2000 ? 1.5 : 2.6, GOOD.includes(status) && colour, colour, 1);
  pen.globalAlpha = 1;
}

// Each name stands at the median of its good tokens.
function drawNames() {
  const good = points.filter(({ token }) => GOOD.includes(statusOf(token)));
  for (const [phone, own] of Map.groupBy(good, ({ token }) => token.phone)) {
    const [x, y] = ["x", "y"].map((axis) => own.map((each) => each[axis]).sort((a, b) => a - b)[own.length >> 1]);
    panel.label(phone ?? "", panel.x(x), panel.y(y) - 10, "center", colourOf(phone));
  }
}

function draw() {
  const { pen, width, height } = surface($("chart"));
  points = [];
  $("charted").textContent = $("charted").title = state.token?.speaker ?? "";
  if (!state.token) return showLegend([]);
  const { x, y } = chartOf(state.token);
  const own = bySpeaker.get(state.token.speaker).filter((token) => chartOf(token).x === x);
  const present = new Set(own.map(({ phone }) => phone));
  const names = phones.filter((phone) => present.has(phone));
  const inRow = (token) => names.indexOf(token.phone) + 0.4 * (((token.index * 0.618) % 1) - 0.5);
  points = own.map((token) => ({ token, x: x.of(token), y: (y?.of ?? inRow)(token) }));
  points = points.filter((each) => each.x !== null && each.y !== null);
  const heights = y
    ? range(
        points.map((each) => each.y),
        true,
      )
    : [names.length - 0.5, -0.5];
  panel = new Panel(
    pen,
    [54, 1, width - 56, height - 33],
    range(
      points.map((each) => each.x),
      x.falling,
    ),
    heights,
  );
  for (const each of points) drawPoint(each, clamp(20 / Math.sqrt(points.length), 0.3, 0.85));
  if (y) drawNames();
  const current = points.find(({ token }) => token === state.token);
  if (current) panel.dot(current.x, current.y, 8, null, "black", 2);
  panel.frame();
  panel.xAxis(x.title);
  if (y) panel.yAxis(y.title);
  else for (const [n, name] of names.entries()) panel.text(name, panel.left - 6, panel.y(n), "right");
  showLegend(names);
}

const keys = new Map(
  phones.map((phone) => [phone, element("button", { className: "key", title: `List only ${phone}` }, phone)]),
);

function showLegend(names) {
  for (const [phone, button] of keys) {
    button.hidden = !names.includes(phone);
    setPressed(button, state.chosen.phone === phone);
  }
}

function tokenUnder({ offsetX, offsetY }) {
  const distance = ({ x, y }) => Math.hypot(panel.x(x) - offsetX, panel.y(y) - offsetY);
  return points.filter((each) => distance(each) < REACH).sort((a, b) => distance(a) - distance(b))[0]?.token;
}

function hover(event) {
  const token = event.type === "pointermove" && tokenUnder(event);
  $("hover").hidden = !token;
  $("chart").style.cursor = token ? "pointer" : "";
  if (!token) return;
  $("hover").textContent = `${nameOf(token)}, ${statusOf(token)}\n${summaryOf(token)}\n${token.file}`;
  const left = clamp(event.offsetX - $("hover").offsetWidth / 2, 0, $("chart").clientWidth - $("hover").offsetWidth);
  Object.assign($("hover").style, { left: `${left}px`, top: `${event.offsetY + 16}px` });
}

export function onPick(pickToken, pickPhone) {
  $("chart").onclick = (event) => tokenUnder(event) && pickToken(tokenUnder(event));
  for (const [phone, button] of keys) button.onclick = () => pickPhone(phone);
}

for (const [phone, button] of keys) button.style.setProperty("--colour", colourOf(phone));
$("legend").append(...keys.values());
$("chart").onpointermove = $("chart").onpointerleave = hover;
new ResizeObserver(draw).observe($("chart"));
onChange(draw);
