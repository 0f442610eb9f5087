// Drawing a network, with panning and zooming.
//
// While the view moves, the last rendering is only translated and scaled. When it stops, the edges
// are redrawn in batches, so the cost of a frame does not depend on the size of the graph.
import { createElement } from "./dom.js";

const BATCH_SIZE = 400; // Edges per canvas path.
const FRAME_BUDGET_MS = 8; // Drawing time per animation frame.
const MAX_LABELS = 70;

export class Canvas {
  view = { x: 0, y: 0, zoom: 1 };
  selected = -1;
  #renderId = 0;

  constructor(onSelect, onOpen) {
    Object.assign(this, { onSelect, onOpen });
    this.layers = ["edges", "pages", "marks"].map((name) => createElement(`canvas.${name}`));
    this.viewport = createElement("div.picture", this.layers);
    this.element = createElement(
      "div.canvas",
      { tabindex: 0, role: "application", "aria-label": "The graph of pages" },
      this.viewport,
    );
    new ResizeObserver(() => this.redraw()).observe(this.element);
    this.#addListeners();
  }

  /** Set the graph to draw. `colours` has a colour for each page, or false to hide it. */
  setGraph({ paths, titles, places: positions }, colours, edges) {
    const degree = new Uint32Array(titles.length);
    for (const { endpoints } of edges) for (const node of endpoints) degree[node]++;
    const order = [...degree.keys()]
      .filter((node) => colours[node])
      .sort((left, right) => degree[right] - degree[left]);
    const selected = paths.indexOf(this.paths?.[this.selected]);
    Object.assign(this, { paths, titles, positions, colours, edges, degree, order, selected });
    this.redraw();
  }

  focusNode(node) {
    if (node >= 0)
      this.view = {
        x: this.positions[2 * node] * this.stretch,
        y: this.positions[2 * node + 1],
        zoom: Math.max(this.view.zoom, Math.sqrt(this.order.length) / 12),
      };
    this.#selectNode(node);
    this.redraw();
  }

  redraw() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!this.order || !width) return;
    const scale = this.#getScale();
    this.stretch = Math.min(1.5, Math.max(1, (0.9 * width) / height));
    this.renderedView = { ...this.view };
    this.xs = this.titles.map(
      (_, node) => (this.positions[2 * node] * this.stretch - this.view.x) * scale + width / 2,
    );
    this.ys = this.titles.map(
      (_, node) => (this.positions[2 * node + 1] - this.view.y) * scale + height / 2,
    );
    this.outcodes = this.xs.map(
      (x, node) =>
        (x < -20) |
        ((x > width + 20) << 1) |
        ((this.ys[node] < -20) << 2) |
        ((this.ys[node] > height + 20) << 3),
    );
    this.baseRadius = Math.min(3.2, (scale / Math.sqrt(this.order.length + 30)) * 0.24);
    this.viewport.style.transform = "";
    const [edges, pages] = this.layers.map((layer) => {
      layer.width = width * devicePixelRatio;
      layer.height = height * devicePixelRatio;
      const context = layer.getContext("2d");
      context.scale(devicePixelRatio, devicePixelRatio);
      return context;
    });
    this.#drawOverlay();
    this.#runBatches(
      (function* (self) {
        yield* self.#drawPages(pages);
        yield* self.#drawEdges(edges);
      })(this),
    );
  }

  #getScale = () =>
    (Math.min(this.element.clientWidth, this.element.clientHeight) / 2) * 0.92 * this.view.zoom;
  #getRadius = (node) =>
    Math.max(1, Math.min(14, this.baseRadius * (1 + Math.sqrt(this.degree[node]) * 0.3)));

  #runBatches(batches) {
    const renderId = ++this.#renderId;
    this.element.setAttribute("aria-busy", "true");
    const drawFrame = () => {
      if (renderId !== this.#renderId || !this.element.isConnected) return;
      // The browser paints after this returns, so the number of batches is bounded as well.
      for (
        let count = 0, end = performance.now() + FRAME_BUDGET_MS;
        count < 8 && performance.now() < end;
        count++
      ) {
        if (batches.next().done) return this.element.removeAttribute("aria-busy");
      }
      requestAnimationFrame(drawFrame);
    };
    drawFrame();
  }

  *#drawPages(context) {
    for (const [count, node] of this.order
      .filter((node) => !this.outcodes[node])
      .reverse()
      .entries()) {
      context.fillStyle = this.colours[node];
      context.beginPath();
      context.arc(this.xs[node], this.ys[node], this.#getRadius(node), 0, 7);
      context.fill();
      if (count % BATCH_SIZE === BATCH_SIZE - 1) yield;
    }
  }

  *#drawEdges(context) {
    const { xs, ys, outcodes, colours } = this;
    const edgeCount = this.edges.reduce((sum, { endpoints }) => sum + endpoints.length / 2, 1);
    const opacity = Math.min(
      0.75,
      Math.max(0.04, (12 * Math.sqrt(this.view.zoom)) / Math.sqrt(edgeCount)),
    );
    for (const { endpoints, colour, isFaint } of this.edges) {
      const hasArrows = !isFaint && this.baseRadius > 2.5 && edgeCount < 3000;
      Object.assign(context, {
        strokeStyle: colour,
        globalAlpha: isFaint ? opacity * 0.5 : opacity,
        lineWidth: hasArrows ? 1.2 : 0.7,
      });
      for (let start = 0; start < endpoints.length; start += 2 * BATCH_SIZE) {
        context.beginPath();
        for (
          let index = start;
          index < Math.min(endpoints.length, start + 2 * BATCH_SIZE);
          index += 2
        ) {
          const source = endpoints[index];
          const target = endpoints[index + 1];
          if (!colours[source] || !colours[target] || (outcodes[source] && outcodes[target]))
            continue;
          context.moveTo(xs[source], ys[source]);
          context.lineTo(xs[target], ys[target]);
          if (hasArrows) this.#drawArrowhead(context, source, target);
        }
        context.stroke();
        yield;
      }
    }
  }

  #drawArrowhead(context, source, target) {
    const angle = Math.atan2(this.ys[source] - this.ys[target], this.xs[source] - this.xs[target]);
    const offsetPoint = (x, y, rotation, distance) => [
      x + distance * Math.cos(angle + rotation),
      y + distance * Math.sin(angle + rotation),
    ];
    const tip = offsetPoint(this.xs[target], this.ys[target], 0, this.#getRadius(target) + 1);
    context.moveTo(...offsetPoint(...tip, 0.4, 7));
    context.lineTo(...tip);
    context.lineTo(...offsetPoint(...tip, -0.4, 7));
  }

  /** Draw the selected page's edges, and as many labels as fit. */
  #drawOverlay() {
    const { xs, ys, selected } = this;
    const context = this.layers[2].getContext("2d");
    const style = getComputedStyle(this.element);
    const neighbours = new Set(selected < 0 ? [] : [selected]);
    context.clearRect(0, 0, this.layers[2].width, this.layers[2].height);
    this.element.classList.toggle("selecting", selected >= 0);
    for (const { endpoints, colour } of selected < 0 ? [] : this.edges) {
      Object.assign(context, { strokeStyle: colour, lineWidth: 1.3 });
      context.beginPath();
      for (
        let index = endpoints.indexOf(selected);
        index >= 0;
        index = endpoints.indexOf(selected, index + 1)
      ) {
        if (!this.colours[endpoints[index ^ 1]]) continue;
        neighbours.add(endpoints[index ^ 1]);
        context.moveTo(xs[selected], ys[selected]);
        context.lineTo(xs[endpoints[index ^ 1]], ys[endpoints[index ^ 1]]);
        this.#drawArrowhead(context, endpoints[index & ~1], endpoints[index | 1]);
      }
      context.stroke();
    }
    for (const node of neighbours) {
      context.fillStyle = this.colours[node];
      context.beginPath();
      context.arc(xs[node], ys[node], this.#getRadius(node) + (node === selected ? 3 : 0), 0, 7);
      context.fill();
    }
    Object.assign(context, {
      font: `12px ${style.fontFamily}`,
      textAlign: "center",
      lineJoin: "round",
      lineWidth: 3.5,
      strokeStyle: style.backgroundColor,
      fillStyle: style.color,
    });
    const labelBoxes = [];
    const padding = this.order.length > 300 ? 14 : 2;
    for (const node of [...(neighbours.size ? neighbours : this.order)]
      .filter((node) => !this.outcodes[node])
      .slice(0, 2 * MAX_LABELS)) {
      const text =
        this.titles[node].length > 30 ? `${this.titles[node].slice(0, 28)}…` : this.titles[node];
      const x = xs[node];
      const y = ys[node] + this.#getRadius(node) + 13;
      const halfWidth = context.measureText(text).width / 2;
      if (
        labelBoxes.some(
          (other) =>
            Math.abs(other.x - x) < other.halfWidth + halfWidth + padding &&
            Math.abs(other.y - y) < 12 + padding,
        )
      )
        continue;
      context.strokeText(text, x, y);
      context.fillText(text, x, y);
      if (labelBoxes.push({ x, y, halfWidth }) === MAX_LABELS) break;
    }
  }

  #selectNode(node) {
    this.selected = node;
    this.onSelect(node);
    this.#drawOverlay();
  }

  #findNodeAt({ offsetX: x, offsetY: y }) {
    const getDistance = (node) =>
      Math.hypot(this.xs[node] - x, this.ys[node] - y) - this.#getRadius(node);
    const nearest = this.order?.reduce(
      (best, node) => (getDistance(node) < getDistance(best) ? node : best),
      this.order[0],
    );
    return nearest !== undefined && getDistance(nearest) < 6 ? nearest : -1;
  }

  /** Pan by `dx` and `dy` pixels, and zoom by `factor` about an anchor given relative to the centre. */
  #moveView(dx, dy, factor = 1, anchorX = 0, anchorY = 0) {
    if (!this.renderedView) return;
    const view = this.view;
    const previousScale = this.#getScale();
    view.zoom = Math.min(200, Math.max(0.4, view.zoom * factor));
    const scale = this.#getScale();
    view.x += (anchorX - dx) / previousScale - anchorX / scale;
    view.y += (anchorY - dy) / previousScale - anchorY / scale;
    this.viewport.style.transform = `translate(${(this.renderedView.x - view.x) * scale}px, ${(this.renderedView.y - view.y) * scale}px) scale(${view.zoom / this.renderedView.zoom})`;
    this.#renderId++;
    clearTimeout(this.redrawTimer);
    this.redrawTimer = setTimeout(() => this.redraw(), 150);
  }

  #addListeners() {
    const element = this.element;
    let lastEvent = null;
    let dragDistance = 0;
    element.onpointerdown = (event) => {
      lastEvent = event;
      dragDistance = 0;
      element.setPointerCapture(event.pointerId);
    };
    element.onpointermove = (event) => {
      if (!lastEvent) return (element.title = this.titles?.[this.#findNodeAt(event)] ?? "");
      const dx = event.clientX - lastEvent.clientX;
      const dy = event.clientY - lastEvent.clientY;
      lastEvent = event;
      dragDistance += Math.hypot(dx, dy);
      this.#moveView(dx, dy);
    };
    element.onpointerup = element.onpointercancel = (event) => {
      if (dragDistance < 4 && this.renderedView) this.#selectNode(this.#findNodeAt(event));
      lastEvent = null;
    };
    element.ondblclick = () => this.selected >= 0 && this.onOpen(this.selected);
    element.onwheel = (event) => {
      event.preventDefault();
      this.#moveView(
        0,
        0,
        Math.exp(-event.deltaY / 400),
        event.offsetX - element.clientWidth / 2,
        event.offsetY - element.clientHeight / 2,
      );
    };
    const cycleSelection = (offset) =>
      this.focusNode(
        this.order.at((this.order.indexOf(this.selected) + offset) % this.order.length) ?? -1,
      );
    const keyHandlers = {
      ArrowLeft: () => this.#moveView(60, 0),
      ArrowRight: () => this.#moveView(-60, 0),
      ArrowUp: () => this.#moveView(0, 60),
      ArrowDown: () => this.#moveView(0, -60),
      "+": () => this.#moveView(0, 0, 1.4),
      "=": () => this.#moveView(0, 0, 1.4),
      "-": () => this.#moveView(0, 0, 1 / 1.4),
      0: () => this.redraw((this.view = { x: 0, y: 0, zoom: 1 })),
      n: () => cycleSelection(1),
      N: () => cycleSelection(-1),
      Escape: () => this.#selectNode(-1),
      Enter: element.ondblclick,
    };
    element.onkeydown = (event) => {
      if (
        !keyHandlers[event.key] ||
        !this.renderedView ||
        event.ctrlKey ||
        event.metaKey ||
        event.altKey
      )
        return;
      event.preventDefault();
      keyHandlers[event.key]();
    };
  }
}
