// Draws the part of the matrix that is in view. The work follows the links and the pixels, never the cells.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const channels = (hex) => [1, 3, 5].map((start) => parseInt(hex.slice(start, start + 2), 16));

class Painter {
  constructor(canvas, model) {
    this.canvas = canvas;
    this.model = model;
    this.pen = canvas.getContext("2d");
    this.ramps = model.ramps.map((ramp) => ramp.map(channels));
  }

  // Sets `margin`, the room for names, and `side`, that of the cells, in CSS pixels.
  resize() {
    const width = this.canvas.clientWidth, ratio = window.devicePixelRatio;
    this.canvas.width = this.canvas.height = Math.round(width * ratio);
    this.pen.scale(ratio, ratio);
    this.pen.font = "12px system-ui, sans-serif";
    const longest = this.model.names.reduce((best, name) => (name.length > best.length ? name : best), "");
    const spare = Math.min(0.4 * width, Math.max(0.22 * width, width - 20 * this.model.size));
    this.margin = Math.ceil(Math.min(this.pen.measureText(longest).width + 16, spare));
    this.side = Math.max(1, width - this.margin - 1);
  }

  // `marked` is a set of positions to highlight.
  paint(view, marked) {
    const { pen, model, margin, side } = this;
    this.view = view;
    this.cell = side / view.span;
    pen.clearRect(0, 0, margin + side + 1, margin + side + 1);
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
    this.drawBoxes(model.levelBoxes, "stroke", colour("green"));
    this.drawBoxes(model.groupBoxes, "stroke", colour("ink"));
    this.drawBoxes(model.shared.map((place) => [place, place, 1, 1]), "fill", colour("orange"));
    pen.restore();
    pen.strokeStyle = colour("grey");
    pen.strokeRect(margin + 0.5, margin + 0.5, side, side);
  }

  x(column) { return (column - this.view.left) * this.cell; }
  y(row) { return (row - this.view.top) * this.cell; }

  // Where cells are smaller than two pixels, several share a dot, which shows the strongest of them.
  drawLinks() {
    const { model, view } = this, { rows, columns, weights } = model;
    const step = Math.ceil(2 / this.cell), dots = Math.ceil(view.span / step) + 1;
    const top = Math.floor(view.top / step), left = Math.floor(view.left / step);
    const strongest = new Float64Array(dots * dots), counts = new Uint32Array(dots * dots);
    for (const [down, across] of model.directed ? [[rows, columns]] : [[rows, columns], [columns, rows]]) {
      for (let link = 0; link < weights.length; link++) {
        const y = Math.floor(down[link] / step) - top, x = Math.floor(across[link] / step) - left;
        if (x < 0 || y < 0 || x >= dots || y >= dots) continue;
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
      const ramp = this.ramps[weights[dot] < 0 ? 1 : 0], share = Math.abs(weights[dot]) / scale;
      for (let part = 0; part < 3; part++) bytes[4 * dot + part] = ramp[0][part] * (1 - share) + ramp[1][part] * share;
      bytes[4 * dot + 3] = 255 * (faintest + ((1 - faintest) * counts[dot]) / fullest);
    }
    return image;
  }

  drawBands(places, style) {
    const { pen, side } = this, width = Math.max(1, this.cell);
    pen.beginPath();
    for (const place of places) {
      pen.rect(0, this.y(place), side, width);
      pen.rect(this.x(place), 0, width, side);
    }
    pen.fillStyle = style;
    pen.fill();
  }

  drawBoxes(boxes, how, style) {
    const { pen, cell } = this;
    pen[`${how}Style`] = style;
    for (const [top, left, height, width] of boxes) {
      pen.lineWidth = Math.min(2, 0.4 + (Math.max(height, width) * cell) / 30);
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
    const { pen, view, cell } = this, step = cell >= 8 ? 1 : Math.ceil(24 / cell);
    const size = step > 1 ? 11 : Math.min(12, Math.floor(cell));
    pen.textBaseline = "middle";
    for (const columns of [false, true]) {
      const start = columns ? view.left : view.top;
      pen.save();
      if (columns) pen.rotate(-Math.PI / 2);
      pen.textAlign = columns ? "left" : "right";
      for (let place = Math.ceil((start - 0.5) / step) * step; place + 0.5 < start + view.span; place += step) {
        pen.font = `${marked.has(place) ? "bold " : ""}${size}px system-ui, sans-serif`;
        pen.fillStyle = colour(marked.has(place) ? "ink" : "muted");
        pen.fillText(this.fitted(this.model.names[place]), columns ? 5 : -5, (place + 0.5 - start) * cell);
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
