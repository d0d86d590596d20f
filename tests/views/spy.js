// Run in each page under test. It records the errors, and what reaches the loudspeaker and the canvases.
window.spy ??= (() => {
  const spy = { errors: [], sounds: [], words: [], hurry: false };
  addEventListener("error", ({ message }) => spy.errors.push(message));
  addEventListener("unhandledrejection", ({ reason }) => spy.errors.push(String(reason)));

  const { start } = AudioBufferSourceNode.prototype;
  AudioBufferSourceNode.prototype.start = function (when) {
    const peak = this.buffer.getChannelData(0).reduce((most, each) => Math.max(most, Math.abs(each)), 0);
    spy.sounds.push({ seconds: this.buffer.duration, peak, when });
    if (spy.hurry) setTimeout(this.onended);
    start.call(this, spy.hurry ? 1e6 : when);
  };

  const { fillText } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.fillText = function (words, ...place) {
    spy.words.push(words);
    fillText.call(this, words, ...place);
  };

  // The share of a canvas's pixels, or of a rectangle's, that pass the test.
  spy.share = (canvas, test, [left, top, width, height] = [0, 0, canvas.width, canvas.height]) => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(left, top, width, height);
    let count = 0;
    for (let n = 0; n < data.length; n += 4) count += test(data[n], data[n + 1], data[n + 2], data[n + 3]);
    return (4 * count) / data.length;
  };
  spy.ink = (canvas, box) => spy.share(canvas, (...colour) => colour[3] / 255, box);

  // Whether the whole element is within the window, with nothing over its edges.
  spy.isInSight = (element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const isFree = (y) =>
      (element.id === "trouble" ? element.parentNode : element).contains(document.elementFromPoint(left + 8, y));
    return top >= 0 && bottom <= innerHeight && right <= innerWidth && isFree(top + 1) && isFree(bottom - 1);
  };
  return spy;
})();
