// What is being looked at. All else on the page is drawn from this, and the tab keeps it through Back and reload.
import { clamp, data } from "common/page.js";
import { unpack } from "common/parts.js";
import { ofThisTab, pageKey } from "common/storage.js";

const NARROWEST = 0.01; // seconds
const KEY = pageKey(`view ${data.start} ${data.end} ${data.channels.length}`);
const channels = data.channels.map((each) => ({ ...each, ...unpack(each.outline) }));
const changes = new EventTarget();

export const view = {
  start: data.start,
  end: Math.min(data.end, data.start + 10),
  cursor: data.start,
  selection: null,
  channel: 0,
  lpc: false,
  ...ofThisTab.get(KEY),
};
export const channel = () => channels[view.channel];
export const onChange = (listener) => changes.addEventListener("change", listener);
addEventListener("pagehide", () => ofThisTab.set(KEY, view));

export function change(values) {
  Object.assign(view, values);
  changes.dispatchEvent(new Event("change"));
}

// The cursor rests on a frame.
export function point(time) {
  const [first, last] = [Math.ceil(data.start / data.step - 1e-7), Math.floor(data.end / data.step + 1e-7)];
  change({ cursor: clamp(Math.round(time / data.step), first, last) * data.step });
}

// A cursor that would be left behind comes along.
export function show(from, to) {
  const length = Math.min(Math.max(to - from, NARROWEST), data.end - data.start);
  const start = clamp(from, data.start, data.end - length);
  change({ start, end: start + length });
  point(clamp(view.cursor, start, start + length));
}

export function showAround(time, length = view.end - view.start) {
  show(time - length / 2, time + length / 2);
}

export function pan(share) {
  const seconds = share * (view.end - view.start);
  show(view.start + seconds, view.end + seconds);
}

// That `time` keeps its place on the screen.
export function zoomAt(time, factor) {
  const limited = Math.max(factor, NARROWEST / (view.end - view.start));
  show(time + (view.start - time) * limited, time + (view.end - time) * limited);
}

export function zoom(factor) {
  const middle = view.selection ? (view.selection[0] + view.selection[1]) / 2 : view.cursor;
  showAround(middle, Math.max(factor * (view.end - view.start), NARROWEST));
}

export function goTo(time) {
  showAround(time);
  point(time);
}

export function step(frames) {
  const time = view.cursor + frames * data.step;
  if (time < view.start || time > view.end) showAround(time);
  point(time);
}
