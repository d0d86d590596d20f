// Every stretch of a channel is played with one gain, so that a pause is as quiet as it was.
import { peakOf } from "common/curves.js";
import { data } from "common/page.js";
import * as player from "common/player.js";
import { partsOf, samplesOf } from "recording/signal.js";
import { change, channel, view } from "recording/view.js";

const PIECE = 10; // seconds
let from = 0;

async function* pieces(own, start, end) {
  const gain = 1 / peakOf(own.peaks);
  for (let time = start; time < end; time += PIECE) {
    const until = Math.min(time + PIECE, end);
    const samples = samplesOf(await partsOf(own, time, until), time, until);
    yield player.faded(samples, data.rate, gain, time === start, until === end);
  }
}

export async function play(start, end) {
  from = start;
  const ended = player.play(data.rate, pieces(channel(), start, end));
  change({});
  await ended;
  change({});
}

export function stop() {
  player.stop();
  change({});
}

export const toggle = () => (player.isPlaying() ? stop() : play(...(view.selection ?? [view.start, view.end])));
export const playhead = () => (player.isPlaying() ? from + player.elapsed() : null);
