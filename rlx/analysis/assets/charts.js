"use strict";
// Draws the charts of rlx/analysis/charts.py as SVG. Styles are attributes, so that a saved chart
// looks the same outside the page. Text only ever enters through textContent. A gap is null.

const INK = "#1c2430", SOFT = "#5b6573", GRID = "#e9ebee", FRAME = "#8a919b";
const ABOVE = 30, BELOW = 46, PLOT_HEIGHT = 270, ROW_HEIGHT = 42, CHARACTER_WIDTH = 6.6;

function draw(parent, tag, attributes = {}, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  parent?.append(node);
  return node;
}

function short(value, digits = 4) {
  const size = Math.abs(value), round = (x) => Number(x.toPrecision(digits));
  if (size >= 1e9 || (size && size < 1e-3)) return round(value).toExponential();
  const [scale, suffix] = size >= 1e6 ? [1e6, "M"] : size >= 1e3 ? [1e3, "k"] : [1, ""];
  return round(value / scale) + suffix;
}

// A function from values to pixels, with round `ticks` and its inverse, `valueAt`.
function scale(values, from, to, { log = false, padding = 0.04, spacing = 55 } = {}) {
  const warp = log ? Math.log10 : (value) => value;
  const warped = values.filter((value) => value !== null).map(warp).filter(Number.isFinite);
  let low = warped.reduce((a, b) => Math.min(a, b), warped[0] ?? 0);
  let high = warped.reduce((a, b) => Math.max(a, b), low);
  const flat = high - low <= 1e-9 * Math.abs(high);
  const margin = flat ? Math.abs(high) / 20 || 1 : (high - low) * padding;
  [low, high] = [low - margin, high + margin];

  const rough = (high - low) / Math.max(3, Math.abs(to - from) / spacing);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(log ? 1 : 0, power * [1, 2, 5, 10].find((m) => m * power >= rough));
  const place = (value) => {
    const share = (warp(value) - low) / (high - low);
    return from + (to - from) * (share > -1e3 ? Math.min(share, 1e3) : -1e3);
  };
  place.valueAt = (pixel) => {
    const value = low + ((pixel - from) / (to - from)) * (high - low);
    return log ? 10 ** value : value;
  };
  place.ticks = [];
  for (let n = Math.ceil(low / step); n <= high / step; n++) {
    place.ticks.push(log ? 10 ** (n * step) : n * step);
  }
  return place;
}

function frame(chart, width, plotHeight, left, x) {
  const bottom = ABOVE + plotHeight, height = bottom + BELOW, right = width - 16;
  const svg = draw(null, "svg", {
    width, height, viewBox: `0 0 ${width} ${height}`, role: "img", fill: SOFT,
    "aria-label": `${chart.title}: ${chart.y_label ?? ""} ${chart.x_label}`,
    "font-family": "system-ui, Helvetica, Arial, sans-serif", "font-size": 12,
  });
  draw(svg, "text", { x: left, y: 16, fill: INK, "font-size": 14, "font-weight": 600 }, chart.title);
  for (const tick of x.ticks) {
    draw(svg, "path", { d: `M${x(tick)},${ABOVE}V${bottom}`, stroke: GRID });
    draw(svg, "text", { x: x(tick), y: bottom + 17, "text-anchor": "middle" }, short(tick, 6));
  }
  draw(svg, "path", { d: `M${left},${bottom}H${right}`, stroke: FRAME });
  const middle = { x: (left + right) / 2, y: bottom + 37, "text-anchor": "middle" };
  fit(draw(svg, "text", middle, chart.x_label), right - left);
  return svg;
}

// Shrinks text that would run out of its room.
function fit(text, room) {
  const ratio = room / (text.textContent.length * CHARACTER_WIDTH);
  if (ratio < 1) text.setAttribute("font-size", Math.max(7, 12 * ratio));
}

function rowChart(chart, width) {
  const values = chart.rows.flatMap((row) => [...row.estimate, ...row.seeds, ...row.diverged]);
  const [left, right, plotHeight] = [14, width - 16, chart.rows.length * ROW_HEIGHT + 4];
  const x = chart.x_limits
    ? scale(chart.x_limits, left, right, { padding: 0 })
    : scale([...values, chart.rule ?? null], left, right);
  const svg = frame(chart, width, plotHeight, left, x);
  if ("rule" in chart) {
    const d = `M${x(chart.rule)},${ABOVE}v${plotHeight}`;
    draw(svg, "path", { d, stroke: FRAME, "stroke-dasharray": "4 3" });
  }
  chart.rows.forEach((row, n) => {
    const y = ABOVE + n * ROW_HEIGHT + 24, [value, low, high] = row.estimate;
    const halo = { y: y - 11, stroke: "#fff", "stroke-width": 5, "paint-order": "stroke" };
    const label = draw(svg, "text", { ...halo, x: left, fill: INK }, row.label);
    fit(label, right - left - row.text.length * 6);
    draw(svg, "text", { ...halo, x: right, "text-anchor": "end", "font-size": 11 }, row.text);
    const marks = draw(svg, "g", { fill: row.colour, stroke: row.colour, class: "row" });
    for (const score of row.seeds.filter(Number.isFinite)) {
      draw(marks, "circle", { cx: x(score), cy: y + 9, r: 2.5, opacity: 0.4, stroke: "none" });
    }
    for (const score of row.diverged.filter(Number.isFinite)) {
      draw(marks, "path", { d: `M${x(score) - 3},${y + 6}l6,6m0,-6l-6,6`, "stroke-width": 1.5 });
    }
    if (low !== null) draw(marks, "path", { d: `M${x(low)},${y}H${x(high)}`, "stroke-width": 3 });
    if (value !== null) draw(marks, "circle", { cx: x(value), cy: y, r: 5, stroke: "#fff" });
  });
  return svg;
}

// The indices of each unbroken stretch of values.
function stretches(values) {
  const found = [[]];
  values.forEach((value, i) => (value === null ? found.push([]) : found.at(-1).push(i)));
  return found.filter((stretch) => stretch.length);
}

// `zoom`, if given, holds the ends of both axes.
function lineChart(chart, width, lines, bands, zoom) {
  const left = 62, right = width - 16;
  const heights = lines.flatMap((line) => (bands ? [...line.y, ...line.low, ...line.high] : line.y));
  const xOptions = { log: chart.log_x, padding: chart.series[0].marked ? 0.04 : 0 };
  const x = scale(zoom?.x ?? lines.flatMap((line) => line.x), left, right, xOptions);
  const y = scale(zoom?.y ?? heights, ABOVE + PLOT_HEIGHT, ABOVE, { log: chart.log_y, spacing: 32 });
  const svg = frame(chart, width, PLOT_HEIGHT, left, x);
  for (const tick of y.ticks) {
    draw(svg, "path", { d: `M${left},${y(tick)}H${right}`, stroke: GRID });
    draw(svg, "text", { x: left - 7, y: y(tick) + 4, "text-anchor": "end" }, short(tick, 6));
  }
  const transform = `translate(12,${ABOVE + PLOT_HEIGHT / 2}) rotate(-90)`;
  draw(svg, "text", { transform, "text-anchor": "middle" }, chart.y_label);

  const box = { x: left, y: ABOVE, width: right - left, height: PLOT_HEIGHT };
  const clipped = draw(svg, "svg", { ...box, viewBox: Object.values(box).join(" ") });
  for (const line of lines) {
    const group = draw(clipped, "g", { class: "series", fill: line.colour, "data-label": line.label });
    const at = (values) => (i) => `${x(line.x[i]).toFixed(1)},${y(values[i]).toFixed(1)}`;
    for (const part of bands ? stretches(line.low) : []) {
      const outline = [...part.map(at(line.high)), ...part.map(at(line.low)).reverse()];
      const bars = part.map((i) => `M${at(line.low)(i)}L${at(line.high)(i)}`).join("");
      draw(group, "path", line.marked
        ? { class: "band", d: bars, stroke: line.colour, opacity: 0.7 }
        : { class: "band", d: `M${outline.join("L")}Z`, opacity: Math.min(0.14, 0.5 / lines.length) });
    }
    for (const part of stretches(line.y)) {
      if (line.joined !== false) {
        draw(group, "path", {
          d: `M${part.map(at(line.y)).join("L")}`, fill: "none", stroke: line.colour,
          "stroke-width": 1.8, "stroke-linejoin": "round", "stroke-dasharray": line.dashed ? "5 4" : "none",
        });
      }
      for (const i of line.marked ? part : []) {
        draw(group, "circle", { cx: x(line.x[i]), cy: y(line.y[i]), r: 3.2 });
      }
    }
  }
  return { svg, x, y };
}
