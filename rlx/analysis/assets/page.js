// The page's behaviour: choosing views, hiding lines, zooming, reading values, sorting and copying.

const tooltip = document.getElementById("tooltip");

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addSwatch(parent, line, text) {
  add(parent, "span", { className: "swatch" }).style.background = line.colour;
  parent.append(text);
}

function pointer(event, svg) {
  const box = svg.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

// Dragging out a box zooms to it, and a double click zooms back out.
function allowZoom({ svg, x, y }, zoomTo) {
  let start = null;
  const outline = draw(svg, "path", { fill: INK, opacity: 0.1 });
  svg.onmousedown = (event) => (start = pointer(event, svg));
  svg.onmousemove = (event) => {
    const [across, down] = pointer(event, svg);
    if (!event.buttons) start = null;
    outline.setAttribute("d", start ? `M${start}H${across}V${down}H${start[0]}Z` : "");
  };
  svg.onmouseup = (event) => {
    const end = pointer(event, svg);
    if (start && start.every((pixel, axis) => Math.abs(end[axis] - pixel) > 6)) {
      zoomTo({ x: [start[0], end[0]].map(x.valueAt), y: [start[1], end[1]].map(y.valueAt) });
    }
  };
  svg.ondblclick = () => zoomTo(null);
}

function showValues(event, chart, { svg, x, y }, lines) {
  const [across, down] = pointer(event, svg);
  const readings = lines.map((line) => {
    const distance = (i) =>
      Math.hypot(x(line.x[i]) - across, line.joined === false ? y(line.y[i]) - down : 0);
    return { line, i: [...line.x.keys()].reduce((a, b) => (distance(b) < distance(a) ? b : a)) };
  });
  tooltip.replaceChildren();
  add(tooltip, "b", { textContent: `${chart.y_label} by ${chart.x_label}` });
  for (const { line, i } of readings.sort((a, b) => b.line.y[b.i] - a.line.y[a.i])) {
    const value = line.y[i] === null ? "no value" : short(line.y[i]);
    const interval = line.low[i] === null ? "" : ` [${short(line.low[i])}, ${short(line.high[i])}]`;
    addSwatch(add(tooltip, "div"), line, `${value}${interval} at ${short(line.x[i])} · ${line.label}`);
  }
  tooltip.hidden = false;
  const room = document.documentElement.clientWidth - tooltip.offsetWidth - 8;
  tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 14, room))}px`;
  tooltip.style.top = `${Math.min(event.clientY + 18, innerHeight - tooltip.offsetHeight - 8)}px`;
}

// The page's legend is shared, so a saved chart gets one of its own.
function saveChart(svg, lines, name) {
  const copy = svg.cloneNode(true), { width, height } = svg.viewBox.baseVal;
  lines.forEach((line, n) => {
    const y = height + 8 + 18 * n;
    draw(copy, "path", { d: `M62,${y}h18`, stroke: line.colour, "stroke-width": 3 });
    draw(copy, "text", { x: 86, y: y + 4, fill: INK }, line.label);
  });
  copy.setAttribute("height", height + 18 * lines.length);
  copy.setAttribute("viewBox", `0 0 ${width} ${height + 18 * lines.length}`);
  const file = new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
  const link = document.createElement("a");
  Object.assign(link, { href: URL.createObjectURL(file), download: `${name}.svg` }).click();
}

class ExhibitPanel {
  constructor(exhibit) {
    Object.assign(this, { exhibit, view: exhibit.views[0], hidden: new Set(), bands: true });
    const section = document.getElementById(exhibit.name);
    [this.controls, this.charts, this.legend] = section.querySelectorAll("div");
    this.addControls();
    this.show(this.view);
  }

  addControls() {
    const { views } = this.exhibit;
    this.selects = Object.keys(this.view.options).map((name) => {
      const select = add(add(this.controls, "label", { textContent: name }), "select", { name });
      for (const value of new Set(views.map((view) => view.options[name]))) {
        add(select, "option", { value, textContent: value });
      }
      // Not every combination exists: keep as many of the other choices as can be kept.
      select.onchange = () => {
        const kept = (view) => this.selects.filter((s) => view.options[s.name] === s.value).length;
        const fitting = views.filter((view) => view.options[name] === select.value);
        this.show(fitting.reduce((a, b) => (kept(b) > kept(a) ? b : a)));
      };
      return select;
    });
    if (this.view.charts[0].series) {
      const label = add(this.controls, "label");
      add(label, "input", { type: "checkbox", checked: true }).onchange = (event) => {
        this.bands = event.target.checked;
        this.drawCharts();
      };
      label.append(" Intervals");
      add(this.controls, "span", { className: "hint" }).append("Drag to zoom, double-click to reset");
    }
  }

  show(view) {
    this.view = view;
    this.zooms = [];
    for (const select of this.selects) select.value = view.options[select.name];
    const lines = new Map(view.charts.flatMap((c) => c.series ?? []).map((l) => [l.label, l]));
    this.legend.replaceChildren();
    for (const [label, line] of lines.size > 1 ? lines : []) {
      const key = add(this.legend, "button", { title: "Click to hide or show" });
      addSwatch(key, line, label);
      key.ariaPressed = !this.hidden.has(label);
      key.onclick = () => {
        if (!this.hidden.delete(label)) this.hidden.add(label);
        key.ariaPressed = !this.hidden.has(label);
        this.drawCharts();
      };
      key.onmouseenter = () => this.highlight(label);
      key.onmouseleave = () => this.highlight(null);
    }
    this.drawCharts();
  }

  highlight(label) {
    for (const group of this.charts.querySelectorAll(".series")) {
      group.setAttribute("opacity", label === null || group.dataset.label === label ? 1 : 0.15);
    }
  }

  drawCharts() {
    const figures = this.view.charts.map(() => document.createElement("figure"));
    this.charts.style.minHeight = `${this.charts.offsetHeight}px`; // so that the page does not jump
    this.charts.replaceChildren(...figures);
    const width = Math.max(figures[0].clientWidth, 280);
    this.view.charts.forEach((chart, n) => {
      const lines = (chart.series ?? []).filter((line) => !this.hidden.has(line.label));
      const drawn = chart.rows
        ? { svg: rowChart(chart, width) }
        : lineChart(chart, width, lines, this.bands, this.zooms[n]);
      if (lines.length) {
        drawn.svg.onpointermove = (event) => showValues(event, chart, drawn, lines);
        drawn.svg.onpointerleave = () => (tooltip.hidden = true);
        allowZoom(drawn, (zoom) => {
          this.zooms[n] = zoom;
          this.drawCharts();
        });
      }
      figures[n].append(drawn.svg);
      add(figures[n], "button", { className: "save", textContent: "Save SVG" }).onclick = () =>
        saveChart(drawn.svg, lines, `${this.exhibit.name}-${chart.title}`);
    });
    this.charts.style.minHeight = "";
  }
}

function sortBy(heading) {
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.children) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const number = (row) => parseFloat(text(row).replace(/,(?=\d)/g, ""));
  const byNumber = (a, b) => isNaN(number(a)) - isNaN(number(b)) || direction * (number(a) - number(b));
  const byText = (a, b) => direction * text(a).localeCompare(text(b), "en", { numeric: true });
  const body = heading.closest("table").tBodies[0];
  body.append(...[...body.rows].sort(heading.matches(".number") ? byNumber : byText));
}

const exhibits = JSON.parse(document.getElementById("data").textContent);
const panels = exhibits.map((exhibit) => new ExhibitPanel(exhibit));
addEventListener("resize", () => panels.forEach((panel) => panel.drawCharts()));

for (const heading of document.querySelectorAll(".sortable th")) {
  heading.onclick = () => sortBy(heading);
}
for (const button of document.querySelectorAll(".copy")) {
  button.onclick = () => {
    getSelection().selectAllChildren(button.previousSibling);
    navigator.clipboard?.writeText(button.previousSibling.textContent);
  };
}
