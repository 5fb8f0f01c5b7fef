// Draws the part of the matrix that is in view. The work follows the links and the pixels, never the cells.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const channels = (hex) => [1, 3, 5].map((start) => parseInt(hex.slice(start, start + 2), 16));
const SMALLEST_TEXT = 11;

class Painter {
  constructor(canvas, model) {
    this.canvas = canvas;
    this.model = model;
    this.pen = canvas.getContext("2d");
    this.dots = model.complete ? [] : [...model.measured.values()];
    const links = ({ one, other }) => [model.indexOfLink(one, other), model.indexOfLink(other, one)];
    this.dotted = new Set(this.dots.flatMap(links));
  }

  // Sets `margin`, the room for names, and `side`, that of the cells, in CSS pixels.
  resize() {
    const width = this.canvas.clientWidth, ratio = Math.max(2, window.devicePixelRatio); // Sharp on paper too.
    this.canvas.width = this.canvas.height = Math.round(width * ratio);
    this.pen.scale(ratio, ratio);
    this.pen.font = "bold 12px system-ui, sans-serif";
    const longest = this.model.names.toSorted((one, other) => other.length - one.length).slice(0, 20);
    const widest = Math.max(...longest.map((name) => this.pen.measureText(name).width));
    const spare = Math.min(0.4 * width, Math.max(0.22 * width, width - 20 * this.model.size));
    this.margin = Math.ceil(Math.min(widest + 10, spare));
    this.side = Math.max(1, width - this.margin - 1);
  }

  // `marked` is a set of variables to highlight, and `cursor` the keyboard's cell.
  paint(view, marked, cursor) {
    const { pen, model, margin, side } = this;
    this.view = view;
    this.cell = side / view.span;
    this.ramps = ["", "-negative"].map((sign) => [`weak${sign}`, `strong${sign}`].map(colour).map(channels));
    pen.fillStyle = colour("page");
    pen.fillRect(0, 0, margin + side + 1, margin + side + 1);
    pen.save();
    pen.translate(margin, margin);
    this.drawNames(marked);
    pen.beginPath();
    pen.rect(0, 0, side, side);
    pen.clip();
    this.drawBands(model.irrelevant, colour("grey") + "33");
    this.drawBands(model.bus, colour("purple") + "40");
    if (!model.tangled) this.drawBoxes(model.groupBoxes, "fill", colour("blue") + "10");
    this.drawBands(marked, colour("yellow") + "48");
    this.drawLinks();
    if (this.cell >= 7) this.drawGrid();
    this.drawTests();
    this.drawBoxes(model.levelBoxes, "stroke", colour("green"));
    this.drawBoxes(model.groupBoxes, "stroke", colour("ink"));
    this.drawBoxes(model.shared.map((one) => [model.places[one], model.places[one], 1, 1]), "fill", colour("orange"));
    this.drawNumbers();
    if (cursor) this.drawBoxes([[cursor.row, cursor.column, 1, 1]], "stroke", colour("orange"), 3);
    pen.restore();
    pen.strokeStyle = colour("grey");
    pen.strokeRect(margin + 0.5, margin + 0.5, side, side);
  }

  x(column) { return (column - this.view.left) * this.cell; }
  y(row) { return (row - this.view.top) * this.cell; }

  // Where cells are smaller than two pixels, several share a dot, which shows the strongest of them.
  drawLinks() {
    const { model, view } = this, { rows, columns, weights, places } = model;
    const step = Math.ceil(2 / this.cell), dots = Math.ceil(view.span / step) + 1;
    const top = Math.floor(view.top / step), left = Math.floor(view.left / step);
    const strongest = new Float64Array(dots * dots), counts = new Uint32Array(dots * dots);
    for (const [down, across] of model.directed ? [[rows, columns]] : [[rows, columns], [columns, rows]]) {
      for (let link = 0; link < weights.length; link++) {
        const y = Math.floor(places[down[link]] / step) - top, x = Math.floor(places[across[link]] / step) - left;
        if (x < 0 || y < 0 || x >= dots || y >= dots || (this.dots.length && this.dotted.has(link))) continue;
        counts[y * dots + x]++;
        if (Math.abs(weights[link]) > Math.abs(strongest[y * dots + x])) strongest[y * dots + x] = weights[link];
      }
    }
    const image = this.coloured(strongest, counts, dots);
    const sheet = new OffscreenCanvas(dots, dots), extent = dots * step * this.cell;
    sheet.getContext("2d").putImageData(image, 0, 0);
    this.pen.imageSmoothingEnabled = false;
    this.pen.drawImage(sheet, this.x(left * step), this.y(top * step), extent, extent);
  }

  // A dot with few links is fainter, so that dense blocks stand out.
  coloured(weights, counts, dots) {
    const image = new ImageData(dots, dots), bytes = image.data, scale = this.model.strongest || 1;
    const { faintest } = this.model, fullest = counts.reduce((most, count) => Math.max(most, count));
    for (let dot = 0; dot < weights.length; dot++) {
      if (!counts[dot]) continue;
      bytes.set(this.shade(weights[dot] / scale), 4 * dot);
      bytes[4 * dot + 3] = 255 * (faintest + ((1 - faintest) * counts[dot]) / fullest);
    }
    return image;
  }

  // The red, green and blue of a share of the strongest value, from -1 to 1.
  shade(share) {
    const [weak, strong] = this.ramps[share < 0 ? 1 : 0];
    return weak.map((part, index) => part + (strong[index] - part) * Math.abs(share));
  }

  // Pairs that were flipped together: a dash if they add up, and else a dot, on a colour scale of their own.
  drawTests() {
    const { pen, model, cell } = this;
    const largest = this.dots.reduce((most, { gain }) => Math.max(most, Math.abs(gain)), 0);
    const centres = (one, other) => [[one, other], [other, one]].map(([row, column]) =>
      [this.x(model.places[column] + 0.5), this.y(model.places[row] + 0.5)]);
    pen.fillStyle = colour("grey");
    for (const pair of model.complete ? [] : model.independent) {
      for (const [x, y] of centres(...pair)) pen.fillRect(x - cell / 4, y - 0.75, cell / 2, 1.5);
    }
    for (const { one, other, gain } of this.dots) {
      pen.fillStyle = `rgb(${this.shade(gain / (largest || 1))})`;
      for (const [x, y] of centres(one, other)) {
        pen.beginPath();
        pen.arc(x, y, Math.max(1, 0.34 * cell), 0, 2 * Math.PI);
        pen.fill();
      }
    }
  }

  // A group's number lies on its diagonal, which has no links, or beside its box if that is small.
  drawNumbers() {
    const { pen, cell, side } = this;
    Object.assign(pen, { font: "bold 12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
    Object.assign(pen, { fillStyle: colour("ink"), strokeStyle: colour("page"), lineWidth: 3, lineJoin: "round" });
    const taken = new Set();
    for (const [top, left, height, , group] of this.model.groupBoxes) {
      if (top !== left || height * cell < SMALLEST_TEXT) continue;
      let middle = top + Math.floor((height - 1) / 2) + 0.5;
      while (taken.has(middle)) middle++; // Boxes may overlap.
      if (middle > top + height) continue;
      taken.add(middle);
      const beside = this.x(left + height) + 12;
      const x = cell >= 14 ? this.x(middle) : beside < side - 10 ? beside : this.x(left) - 12;
      pen.strokeText(group + 1, x, this.y(middle));
      pen.fillText(group + 1, x, this.y(middle));
    }
  }

  drawBands(variables, style) {
    const { pen, side } = this, width = Math.max(1, this.cell);
    pen.beginPath();
    for (const variable of variables) {
      const place = this.model.places[variable];
      pen.rect(0, this.y(place), side, width);
      pen.rect(this.x(place), 0, width, side);
    }
    pen.fillStyle = style;
    pen.fill();
  }

  drawBoxes(boxes, how, style, line) {
    const { pen, cell } = this;
    pen[`${how}Style`] = style;
    for (const [top, left, height, width] of boxes) {
      pen.lineWidth = line ?? Math.min(2, 0.4 + (Math.max(height, width) * cell) / 30);
      pen[`${how}Rect`](this.x(left), this.y(top), width * cell, height * cell);
    }
  }

  drawGrid() {
    const { pen, view, side } = this;
    pen.fillStyle = colour("rule");
    for (let line = 0; line <= view.span; line++) {
      pen.fillRect(0, Math.round(this.y(Math.ceil(view.top) + line)), side, 1);
      pen.fillRect(Math.round(this.x(Math.ceil(view.left) + line)), 0, 1, side);
    }
  }

  // Every name if there is room, and else a sample.
  drawNames(marked) {
    const { pen, view, cell } = this, step = cell >= SMALLEST_TEXT ? 1 : Math.ceil(20 / cell);
    const size = cell >= 12 ? 12 : SMALLEST_TEXT, [ink, muted] = ["ink", "muted"].map(colour);
    document.getElementById("sampled").hidden = step === 1;
    pen.textBaseline = "middle";
    for (const columns of [false, true]) {
      const start = columns ? view.left : view.top;
      pen.save();
      if (columns) pen.rotate(-Math.PI / 2);
      pen.textAlign = columns ? "left" : "right";
      for (let place = Math.ceil((start - 0.5) / step) * step; place + 0.5 < start + view.span; place += step) {
        const variable = this.model.order[place];
        pen.font = `${marked.has(variable) ? "bold " : ""}${size}px system-ui, sans-serif`;
        pen.fillStyle = marked.has(variable) ? ink : muted;
        pen.fillText(this.fitted(this.model.names[variable]), columns ? 5 : -5, (place + 0.5 - start) * cell);
      }
      pen.restore();
    }
  }

  // Names often differ only at one end, so the middle goes.
  fitted(name) {
    let text = name, kept = Math.min(name.length >> 1, 30);
    while (kept > 1 && this.pen.measureText(text).width > this.margin - 6) {
      kept--;
      text = `${name.slice(0, kept)}…${name.slice(-kept)}`;
    }
    return text;
  }
}
