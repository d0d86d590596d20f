// One sound at a time. Whatever was asked for last is what plays, however long an earlier one takes to load.
const FADE = 0.003; // seconds
const LEAD = 0.02; // seconds by which the first piece is scheduled ahead, so that the next joins it exactly
let context = null;
let playing = null;

// `pieces` is an async iterable of samples. Only the piece that sounds and the next are held, so any length will do.
export async function play(rate, pieces) {
  stop();
  const own = { sources: new Set(), began: null };
  playing = own;
  context ??= new AudioContext({ sampleRate: rate });
  context.resume();
  let [scheduled, ended] = [0, null];
  for await (const samples of pieces) {
    if (playing !== own) return;
    if (!samples.length) continue;
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: rate });
    buffer.copyToChannel(samples, 0);
    const source = new AudioBufferSourceNode(context, { buffer });
    const before = ended;
    ended = new Promise((resolve) => {
      source.onended = () => resolve(own.sources.delete(source));
    });
    own.sources.add(source);
    own.began ??= Math.ceil((context.currentTime + LEAD) * rate) / rate;
    source.connect(context.destination);
    source.start(own.began + scheduled / rate);
    scheduled += samples.length;
    await before;
  }
  await ended;
  if (playing === own) playing = null;
}

export function stop() {
  for (const source of playing?.sources ?? []) source.stop();
  playing = null;
}

export const isPlaying = () => playing !== null;
export const elapsed = () => (playing?.began ? Math.max(context.currentTime - playing.began, 0) : 0);

// For listening: at this `gain`, with no click where the sound begins or ends.
export function faded(samples, rate, gain, begins = true, ends = true) {
  const length = Math.min(FADE * rate, samples.length / 2);
  const share = (n) => Math.min(1, begins ? n / length : 1, ends ? (samples.length - n) / length : 1);
  return Float32Array.from(samples, (each, n) => 0.9 * gain * each * share(n));
}
