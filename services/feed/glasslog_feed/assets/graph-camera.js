// Pan, zoom, fit, and the small map.

/** @typedef {import("./graph-layout.js").Box} Box */

const MARGIN = 24;
const MOST_ZOOM = 1.75;
const LEAST_READABLE = 0.9;
const FAR = 0.6;
const DRAG_PIXELS = 5;

export class Camera {
  x = MARGIN;
  y = MARGIN;
  zoom = 1;
  /** Called when the visitor moves it. */
  onMoved = () => {};
  /** @type {{boxes: Map<string, Box>, width: number, height: number}} */
  #layout = { boxes: new Map(), width: 1, height: 1 };
  /** @type {Map<number, PointerEvent>} */
  #pointers = new Map();
  #dragged = 0;
  #stage;
  #world;
  #map;

  /** @param {HTMLElement} stage @param {HTMLElement} world @param {HTMLCanvasElement} map */
  constructor(stage, world, map) {
    this.#stage = stage;
    this.#world = world;
    this.#map = map;
    stage.addEventListener("pointerdown", (event) => {
      this.#dragged = 0;
      if (event.button === 0) this.#pointers.set(event.pointerId, event);
    });
    stage.addEventListener("pointermove", (event) => this.#drag(event));
    for (const name of /** @type {const} */ (["pointerup", "pointercancel"])) {
      addEventListener(name, ({ pointerId }) => this.#pointers.delete(pointerId));
    }
    stage.addEventListener(
      "click",
      (event) => event.detail && this.#dragged > DRAG_PIXELS && event.stopImmediatePropagation(),
      true,
    );
    stage.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    for (const name of /** @type {const} */ (["pointerdown", "pointermove"])) {
      map.addEventListener(name, (event) => event.buttons && this.#jump(event));
    }
    new ResizeObserver(() => this.#apply()).observe(stage);
  }

  /** @param {{boxes: Map<string, Box>, width: number, height: number}} layout @param {string} [anchor] Stays where it is. */
  setLayout(layout, anchor = "") {
    const [old, now] = [this.#layout.boxes.get(anchor), layout.boxes.get(anchor)];
    if (old && now) this.y -= (now.y - old.y) * this.zoom;
    this.#layout = layout;
    this.#apply();
  }

  /** As much as can be shown while titles stay readable. @param {Box} row @param {string} id */
  open(row, id) {
    const { clientWidth, clientHeight } = this.#stage;
    const box = this.#layout.boxes.get(id) ?? row;
    this.zoom = Math.min(
      Math.max((clientWidth - 2 * MARGIN) / this.#layout.width, LEAST_READABLE),
      1,
    );
    this.x = clientWidth / 2 - (box.x + box.width / 2) * this.zoom;
    this.y = Math.max(
      clientHeight - MARGIN - (row.y + row.height) * this.zoom,
      2 * MARGIN - row.y * this.zoom,
    );
    this.reveal(id);
  }

  /** Moves as little as will show it. @param {string} id */
  reveal(id) {
    const box = this.#layout.boxes.get(id);
    /** @param {number} start @param {number} length @param {number} room */
    const shift = (start, length, room) =>
      Math.max(MARGIN - start, Math.min(room - MARGIN - start - length, 0));
    this.#apply();
    if (!box) return;
    this.x += shift(this.x + box.x * this.zoom, box.width * this.zoom, this.#stage.clientWidth);
    this.y += shift(this.y + box.y * this.zoom, box.height * this.zoom, this.#stage.clientHeight);
    this.#apply();
  }

  fit() {
    this.onMoved();
    this.zoom = this.#fittingZoom();
    this.#apply();
  }

  /** About a point of the stage. @param {number} factor */
  zoomBy(factor, x = this.#stage.clientWidth / 2, y = this.#stage.clientHeight / 2) {
    const zoom = Math.min(
      Math.max(this.zoom * factor, Math.min(this.#fittingZoom(), FAR / 2)),
      MOST_ZOOM,
    );
    this.x = x - ((x - this.x) * zoom) / this.zoom;
    this.y = y - ((y - this.y) * zoom) / this.zoom;
    this.zoom = zoom;
    this.onMoved();
    this.#apply();
  }

  #fittingZoom() {
    const { clientWidth, clientHeight } = this.#stage;
    return Math.min(
      (clientWidth - 2 * MARGIN) / this.#layout.width,
      (clientHeight - 3 * MARGIN) / this.#layout.height,
      1,
    );
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last) return;
    const other = [...this.#pointers.values()].find((each) => each !== last);
    this.#pointers.set(event.pointerId, event);
    const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
    this.#dragged += Math.abs(dx) + Math.abs(dy);
    if (this.#dragged <= DRAG_PIXELS) return;
    this.#stage.setPointerCapture(event.pointerId);
    this.onMoved();
    if (other) {
      const apart = (/** @type {PointerEvent} */ one) =>
        Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
      const { left, top } = this.#stage.getBoundingClientRect();
      return this.zoomBy(apart(event) / apart(last), other.clientX - left, other.clientY - top);
    }
    this.x += dx;
    this.y += dy;
    this.#apply();
  }

  /** At the graph's edge, the wheel goes back to the page. @param {WheelEvent} event */
  #wheel(event) {
    const before = [this.x, this.y];
    if (event.ctrlKey || event.metaKey) {
      const { left, top } = this.#stage.getBoundingClientRect();
      this.zoomBy(Math.exp(-event.deltaY / 300), event.clientX - left, event.clientY - top);
    } else {
      this.x -= event.deltaX;
      this.y -= event.deltaY;
      this.#apply();
      if (this.x === before[0] && this.y === before[1]) return;
    }
    this.onMoved();
    event.preventDefault();
  }

  /** @param {PointerEvent} event */
  #jump({ offsetX, offsetY }) {
    const { width, height } = this.#layout;
    this.x = this.#stage.clientWidth / 2 - (offsetX / this.#map.clientWidth) * width * this.zoom;
    this.y = this.#stage.clientHeight / 2 - (offsetY / this.#map.clientHeight) * height * this.zoom;
    this.onMoved();
    this.#apply();
  }

  #apply() {
    const { clientWidth, clientHeight } = this.#stage;
    const [width, height] = [this.#layout.width * this.zoom, this.#layout.height * this.zoom];
    /** What fits is centred, and what does not cannot be lost. @param {number} at @param {number} spare @param {number} first */
    const held = (at, spare, first) =>
      spare >= first + MARGIN
        ? (spare + first - MARGIN) / 2
        : Math.min(Math.max(at, spare - MARGIN), first);
    this.x = held(this.x, clientWidth - width, MARGIN);
    this.y = held(this.y, clientHeight - height, 2 * MARGIN);
    this.#world.style.transform = `translate(${Math.round(this.x)}px,${Math.round(this.y)}px) scale(${this.zoom})`;
    this.#world.classList.toggle("distant", this.zoom < FAR);
    this.#map.hidden = width <= clientWidth && height <= clientHeight;
    if (!this.#map.hidden) this.#drawMap();
  }

  #drawMap() {
    const map = this.#map;
    const pen = map.getContext("2d");
    if (!pen) return;
    map.width = map.clientWidth * devicePixelRatio;
    map.height = map.clientHeight * devicePixelRatio;
    pen.scale(map.width / this.#layout.width, map.height / this.#layout.height);
    pen.fillStyle = "#8a90a080";
    for (const { x, y, width, height } of this.#layout.boxes.values())
      pen.fillRect(x, y, width, height);
    pen.fillStyle = "#6b73ff45";
    pen.fillRect(
      -this.x / this.zoom,
      -this.y / this.zoom,
      this.#stage.clientWidth / this.zoom,
      this.#stage.clientHeight / this.zoom,
    );
  }
}
