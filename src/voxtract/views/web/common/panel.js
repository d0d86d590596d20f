// Drawing on a canvas.
import { clamp } from "common/page.js";

export const COLOURS = ["#d55e00", "#0072b2", "#009e73", "#cc79a7"]; // of F1 to F4, from Okabe and Ito's
export const INK = "#1b1f24";

// The canvas, cleared and at the screen's resolution.
export function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  pen.lineJoin = "round";
  return { pen, width, height };
}

// A rectangle of a canvas, with the values at its edges.
export class Panel {
  constructor(pen, [left, top, width, height], [x0, x1], [y0, y1]) {
    Object.assign(this, { pen, left, top, width, height, x0, x1, y0, y1, right: left + width, bottom: top + height });
  }

  x = (value) => this.left + ((value - this.x0) / (this.x1 - this.x0)) * this.width;
  y = (value) => this.top + ((this.y1 - value) / (this.y1 - this.y0)) * this.height;
  xAt = (pixel) => this.x0 + clamp((pixel - this.left) / this.width, 0, 1) * (this.x1 - this.x0);
  yAt = (pixel) => this.y1 - clamp((pixel - this.top) / this.height, 0, 1) * (this.y1 - this.y0);
  holds = ({ offsetX: x, offsetY: y }) => x >= this.left && x <= this.right && y >= this.top && y < this.bottom;

  inside(draw) {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(this.left, this.top, this.width, this.height);
    this.pen.clip();
    draw(this.pen);
    this.pen.restore();
  }

  frame() {
    Object.assign(this.pen, { strokeStyle: "#9aa3ad", lineWidth: 1 });
    this.pen.strokeRect(this.left + 0.5, this.top + 0.5, this.width - 1, this.height - 1);
  }

  text(words, x, y, align = "center", baseline = "middle", colour = "#3c444d") {
    Object.assign(this.pen, { fillStyle: colour, textAlign: align, textBaseline: baseline });
    this.pen.fillText(words, x, y);
  }

  // Text that can be read over a picture.
  label(words, x, y, align, colour) {
    this.inside((pen) => {
      Object.assign(pen, { font: `bold ${pen.font.replace("12px", "13px")}`, strokeStyle: "white", lineWidth: 4 });
      Object.assign(pen, { textAlign: align, textBaseline: "middle" });
      pen.strokeText(words, x, y);
      this.text(words, x, y, align, "middle", colour);
    });
  }

  xAxis(title) {
    for (const [value, words] of ticks(this.x0, this.x1, this.width / 65)) {
      this.text(words, Math.min(this.x(value), this.right - 3.5 * words.length), this.bottom + 5, "center", "top");
      this.pen.fillRect(this.x(value) - 0.5, this.bottom, 1, 3);
    }
    if (title) this.text(title, this.left + this.width / 2, this.bottom + 18, "center", "top");
  }

  yAxis(title, unit = 1) {
    for (const [value, words] of ticks(this.y0 / unit, this.y1 / unit, Math.max(this.height / 36, 3))) {
      const y = this.y(value * unit);
      this.text(words, this.left - 6, clamp(y, this.top + 6, this.bottom - 5), "right");
      this.pen.fillRect(this.left - 3, y - 0.5, 3, 1);
    }
    if (title) this.side(title);
  }

  side(title) {
    this.pen.save();
    this.pen.translate(Math.max(this.left - 48, 7), this.top + this.height / 2);
    this.pen.rotate(-Math.PI / 2);
    this.text(title, 0, 0);
    this.pen.restore();
  }

  shade(from, to, colour) {
    this.inside((pen) => {
      pen.fillStyle = colour;
      pen.fillRect(this.x(from), this.top, Math.max(this.x(to) - this.x(from), 1), this.height);
    });
  }

  upright(value, colour, dashes = [], thickness = 1) {
    this.line(
      2,
      () => value,
      (k) => (k ? this.y0 : this.y1),
      colour,
      thickness,
      dashes,
    );
  }

  // `value(k)` is NaN where the line breaks.
  line(count, time, value, colour, thickness, dashes = []) {
    this.inside((pen) => {
      pen.beginPath();
      for (let k = 0, drawing = false; k < count; k++) {
        const [x, y] = [this.x(time(k)), this.y(value(k))];
        if (!drawing) pen.moveTo(x - 0.5, y); // so that a lone value shows
        drawing = !Number.isNaN(y);
        pen.lineTo(x, y); // which passes over NaN
      }
      pen.setLineDash(dashes);
      Object.assign(pen, { strokeStyle: colour, lineWidth: thickness });
      pen.stroke();
    });
  }

  // With no `fill` it is a ring.
  dot(x, y, radius, fill, stroke = "black", thickness = 1.2) {
    Object.assign(this.pen, { fillStyle: fill, strokeStyle: stroke, lineWidth: thickness });
    this.pen.beginPath();
    this.pen.arc(this.x(x), this.y(y), radius, 0, 2 * Math.PI);
    if (fill) this.pen.fill();
    this.pen.stroke();
  }
}

function ticks(from, to, most) {
  const [low, high] = [Math.min(from, to), Math.max(from, to)];
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * [1, 2, 5, 10].find((size) => (high - low) / (power * size) <= most);
  const decimals = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const found = [];
  for (let k = Math.ceil(low / step - 1e-9); k * step <= high + 1e-9; k++)
    found.push([k * step, (k * step).toFixed(decimals)]);
  return found;
}
