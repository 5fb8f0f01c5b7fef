// Which part of the matrix is in view, and the mouse, touch and keys that move it.

const FEWEST_CELLS = 8;
const DRAG_PIXELS = 4;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": 2, "=": 2, "-": 0.5 };

class Viewport {
  // `onHover` and `onPick` get a cell as {row, column, named}, or null outside the matrix.
  constructor(painter, { onHover, onPick }) {
    this.painter = painter;
    this.size = painter.model.size;
    this.view = { top: 0, left: 0, span: this.size };
    this.marked = new Set();
    this.listen(painter.canvas, onHover, onPick);
    painter.resize();
    new ResizeObserver(() => {
      painter.resize();
      painter.paint(this.view, this.marked);
    }).observe(painter.canvas);
  }

  moveTo(top, left, span) {
    const inside = (start) => Math.min(Math.max(start, 0), this.size - span);
    this.view = { top: inside(top), left: inside(left), span };
    this.painter.canvas.classList.toggle("zoomed", span < this.size);
    this.painter.canvas.dataset.span = Math.round(span);
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.painter.paint(this.view, this.marked));
  }

  // The point at these fractions of the view stays where it is.
  zoom(factor, across = 0.5, down = 0.5) {
    const { top, left, span } = this.view;
    const next = Math.min(this.size, Math.max(FEWEST_CELLS, span / factor));
    this.moveTo(top + down * (span - next), left + across * (span - next), next);
  }

  // Highlight positions, and bring them into view unless they can be read where they are.
  show(places) {
    this.marked = new Set(places);
    const { top, left, span } = this.view;
    const first = places.reduce((one, other) => Math.min(one, other), Infinity);
    const end = places.reduce((one, other) => Math.max(one, other), -Infinity) + 1;
    const inView = first >= Math.max(top, left) && end <= Math.min(top, left) + span;
    if (!places.length || (inView && this.painter.side / span >= 8)) return this.moveTo(top, left, span);
    const next = Math.min(this.size, Math.max(30, 1.3 * (end - first))), start = (first + end - next) / 2;
    this.moveTo(start, start, next);
  }

  fractions(event) {
    const { canvas, margin, side } = this.painter, frame = canvas.getBoundingClientRect();
    return [(event.clientX - frame.left - margin) / side, (event.clientY - frame.top - margin) / side];
  }

  // A name in the margin stands for its cell on the diagonal.
  cellAt(event) {
    const [across, down] = this.fractions(event), { top, left, span } = this.view;
    if (Math.max(across, down) < 0 || Math.max(across, down) >= 1) return null;
    const row = Math.floor(top + down * span), column = Math.floor(left + across * span);
    return { row: down < 0 ? column : row, column: across < 0 ? row : column, named: Math.min(across, down) < 0 };
  }

  listen(canvas, onHover, onPick) {
    let press = null;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      press = { x: event.clientX, y: event.clientY, view: this.view, dragged: false };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (press) {
        const right = event.clientX - press.x, down = event.clientY - press.y, { top, left, span } = press.view;
        press.dragged ||= Math.hypot(right, down) > DRAG_PIXELS;
        const cells = span / this.painter.side;
        if (press.dragged) this.moveTo(top - down * cells, left - right * cells, span);
      }
      onHover(press?.dragged ? null : this.cellAt(event), event);
    });
    canvas.addEventListener("pointerup", (event) => {
      if (press && !press.dragged) onPick(this.cellAt(event));
      press = null;
    });
    canvas.addEventListener("pointercancel", () => (press = null));
    canvas.addEventListener("pointerleave", (event) => onHover(null, event));
    canvas.addEventListener("wheel", (event) => {
      const before = this.view.span;
      this.zoom(Math.exp(-event.deltaY / 300), ...this.fractions(event));
      // With nothing left to zoom out of, the wheel scrolls the page.
      if (Math.min(before, this.view.span) < this.size) event.preventDefault();
      onHover(this.cellAt(event), event);
    }, { passive: false });
    canvas.addEventListener("keydown", (event) => {
      const { top, left, span } = this.view, arrow = ARROWS[event.key], factor = ZOOMS[event.key];
      if (event.ctrlKey || event.metaKey || event.altKey || !(arrow || factor)) return;
      if (arrow) this.moveTo(top + (arrow[1] * span) / 5, left + (arrow[0] * span) / 5, span);
      else this.zoom(factor);
      event.preventDefault();
    });
  }
}
