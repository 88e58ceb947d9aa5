"use strict";
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const toRows = (columns) => columns.label.map((_, i) =>
  Object.fromEntries(Object.entries(columns).map(([name, cells]) => [name, cells[i]])));
const rows = toRows(data.rows), [mea] = toRows(data.mea);
const PAGE = 25, MAX_CURVES = 6, BLUE = "#1f6fb2";
const COLOURS = [BLUE, "#d95f02", "#1b9e77", "#b5369b", "#8c6d1f", "#6a5acd"];
const ELEMENT_COLOURS = { N: "#1f4fd0", O: "#c62020", S: "#937000" };

// Users' text only ever enters the page through here, as text nodes.
function element(tag, attributes, ...children) {
  const made = ["svg", "line", "text"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.filter((child) => child != null && child !== ""));
  return made;
}
const small = (text) => text ? element("small", {}, text) : null;
const digits = (x) => x >= 1e5 || x < 1e-3 ? x.toExponential(0) : String(+x.toPrecision(x < 100 ? 2 : 3));
const signed = (x, places) => (x > 0 ? "+" : "") + (+x.toFixed(places) || 0).toFixed(places);

function structure({ sketch, predicted_smiles }) {
  if (!sketch) return "";
  const [atoms, bonds] = sketch.split(";").map((part) => part.split(" ").filter(Boolean).map((item) => item.split(",")));
  const at = atoms.map(([x, y]) => [+x, +y]), parts = [];
  for (const [a, b, order] of bonds) {
    const dx = at[b][0] - at[a][0], dy = at[b][1] - at[a][1];
    const from = atoms[a][2] ? 0.4 : 0, to = atoms[b][2] ? 0.6 : 1;
    for (let k = 0; k < order; k++) {
      const side = (k - (order - 1) / 2) * 0.17, x = at[a][0] - dy * side, y = at[a][1] + dx * side;
      parts.push(element("line", { x1: x + dx * from, y1: y + dy * from, x2: x + dx * to, y2: y + dy * to, stroke: "#1c2630", "stroke-width": 0.9 }));
    }
  }
  atoms.forEach(([x, y, label], n) => {
    if (!label) return;
    // The hydrogens go on the side away from the bonds.
    const pull = bonds.reduce((sum, [a, b]) => sum + (+a === n ? at[b][0] - x : +b === n ? at[a][0] - x : 0), 0);
    const flipped = pull > 4 && /^.H/.test(label);
    parts.push(element("text", { x: +x + (flipped ? 3.4 : -3.4), y: +y + 3.2, "font-size": 9, "text-anchor": flipped ? "end" : "start", fill: ELEMENT_COLOURS[label[0]] ?? "#1c2630" },
      flipped ? label.slice(1) + label[0] : label));
  });
  const [left, top, right, bottom] = [Math.min, Math.max].flatMap((end) => [0, 1].map((axis) => end(...at.map((p) => p[axis]))));
  const width = Math.max(right - left + 36, 110), height = Math.max(bottom - top + 14, 50);
  const viewBox = [(left + right - width) / 2, (top + bottom - height) / 2, width, height].join(" ");
  return element("svg", { viewBox, width: 140, height: 64, role: "img", "aria-label": predicted_smiles }, ...parts);
}

// A predicted column: the value, its interval, and how it compares with MEA's.
function predicted(title, name, { log = false, places = 0, remark = () => "" } = {}) {
  const key = `${name}_pred`, show = (x) => log ? digits(10 ** x) : x.toFixed(places);
  const cell = (row) => {
    const value = row[key], upper = row[`${name}_upper`], gap = value - mea[key];
    return value == null ? [] : [
      show(value) + (row[`${name}_in_domain`] ? "" : " ?"), small(`[${show(2 * value - upper)}, ${show(upper)}]`),
      small(log ? `${digits(10 ** gap)} × MEA` : `MEA ${signed(gap, places)}`), small(remark(row))];
  };
  return { title, key, cell, log, style: "number" };
}
const properties = Object.fromEntries(data.properties.map(({ name, quantity, label, unit, is_log10, decimals }) => {
  const title = (label[1] === label[1].toLowerCase() ? label[0].toUpperCase() + label.slice(1) : label) + (unit && ` (${unit})`);
  return [quantity, { name, ...predicted(title, name, { log: is_log10, places: Math.min(decimals, 1) }) }];
}));
const { pka, viscosity, vapor_pressure: pressure } = properties;
const capacity = { title: "Capacity (mol CO₂/kg)", key: "capacity_mol_per_kg", style: "number",
  cell: (row) => row.error ? [] : [row.capacity_mol_per_kg.toFixed(1), small(`${row.capacity_mol_per_mol} mol/mol`)] };
const COLUMNS = [
  { title: "Rank", key: "rank", style: "number", cell: (row) => [row.pareto ? "★ " : "", row.rank] },
  { title: "Score", key: "score", style: "number", cell: (row) => [row.score?.toFixed(2)] },
  { title: "Candidate", key: "label", style: "words", cell: (row) => [row.label, small(row.predicted_smiles !== row.label && row.predicted_smiles)] },
  { title: "Structure", key: "molar_mass", cell: (row) => [structure(row)] },
  ...Object.values(properties),
  capacity,
  predicted("Weakest C\u2011H or N\u2011H (kcal/mol)", "weakest_bond_kcal_mol", { remark: (row) => row.weakest_bond }),
  { title: "Amines and remarks", key: "amine_classes", style: "words", cell: (row) => [
    row.amine_classes, row.nitrosamine_risk ? element("div", { class: "flag" }, "forms nitrosamines") : null,
    small(row.note), row.error ? element("div", { class: "flag" }, row.error) : null] },
];

// Draws the axes of a plot, and returns the functions from values to pixels.
function axes(canvas, xAxis, yAxis) {
  const pen = canvas.getContext("2d"), ratio = Math.max(devicePixelRatio, 2);
  [canvas.width, canvas.height] = [420 * ratio, 300 * ratio];
  pen.scale(ratio, ratio);
  pen.font = "13px system-ui, sans-serif";
  const [x, y] = [[xAxis, 62, 405], [yAxis, 258, 10]].map(([{ values, log }, start, end], vertical) => {
    const least = values.reduce((a, b) => Math.min(a, b)), most = values.reduce((a, b) => Math.max(a, b));
    const margin = Math.max((most - least) * 0.05, log ? (1.1 - most + least) / 2 : 0.1);
    const low = least - margin, high = most + margin, rough = (high - low) / 7, power = 10 ** Math.floor(Math.log10(rough));
    const step = Math.max(log ? 1 : 0, power * [1, 2, 5, 10].find((m) => m * power >= rough));
    const scale = (value) => start + (end - start) * (value - low) / (high - low);
    for (let n = Math.ceil(low / step); n * step <= high; n++) {
      const place = scale(n * step), text = log ? digits(10 ** (n * step)) : String(+(n * step).toFixed(6));
      pen.fillStyle = "#e3e8ec";
      pen.fillRect(...(vertical ? [62, place, 343, 1] : [place, 10, 1, 248]));
      pen.fillStyle = "#1c2630";
      pen.textAlign = vertical ? "right" : "center";
      pen.fillText(text, ...(vertical ? [57, place + 4] : [place, 273]));
    }
    return scale;
  });
  pen.textAlign = "center";
  pen.fillText(xAxis.title, 234, 293);
  pen.save(); pen.rotate(-Math.PI / 2); pen.fillText(yAxis.title, -134, 12); pen.restore();
  return { pen, x, y };
}

function plotIn(id, description) {
  const canvas = element("canvas", { role: "img", "aria-label": description }), caption = element("figcaption", {}, "\u00a0");
  $(id).append(element("figure", {}, canvas, caption));
  return { canvas, caption };
}

const tradeOffs = [[pka, viscosity], [pka, pressure], [capacity, viscosity]].map(([across, up]) => {
  const { canvas, caption } = plotIn("trade-offs", `${up.title} against ${across.title}`);
  return (shown) => {
    const points = shown.filter((row) => row[across.key] != null && row[up.key] != null);
    const axis = (column) => ({ ...column, values: [mea, ...points].map((row) => row[column.key]) });
    const { pen, x, y } = axes(canvas, axis(across), axis(up)), place = (row) => [x(row[across.key]), y(row[up.key])];
    for (const front of [false, true]) {
      pen.fillStyle = front ? BLUE : "#8795a177";
      for (const row of points.filter((row) => row.pareto === front)) {
        pen.beginPath(); pen.arc(...place(row), points.length > 500 ? 1.8 : 4, 0, 7); pen.fill();
      }
    }
    const [mx, my] = place(mea);
    pen.fillStyle = "#000";
    pen.fillRect(mx - 8, my - 1, 16, 2); pen.fillRect(mx - 1, my - 8, 2, 16);
    canvas.onmousemove = ({ offsetX, offsetY }) => {
      const zoom = 420 / canvas.clientWidth;
      const gap = (row) => Math.hypot(place(row)[0] - offsetX * zoom, place(row)[1] - offsetY * zoom);
      const near = points.reduce((a, b) => gap(b) < gap(a) ? b : a, mea);
      caption.textContent = gap(near) < 12 ? near.label : "\u00a0";
    };
  };
});

const curves = Object.values(properties).filter(({ name }) => name in mea.curves).map((column) => {
  const { canvas, caption } = plotIn("curves", `${column.title} against temperature`);
  const curve = (row) => row.curves[column.name].map((value) => value / 100);
  return (chosen) => {
    const lines = [mea, ...chosen];
    const { pen, x, y } = axes(canvas, { title: "Temperature (°C)", values: data.degrees }, { ...column, values: lines.flatMap(curve) });
    lines.forEach((row, n) => {
      pen.strokeStyle = n ? COLOURS[n - 1] : "#000"; pen.lineWidth = 1.8; pen.setLineDash(n ? [] : [6, 4]);
      pen.beginPath(); curve(row).forEach((value, k) => pen.lineTo(x(data.degrees[k]), y(value))); pen.stroke();
    });
    caption.replaceChildren(...chosen.map((row, n) => element("div", { style: `color: ${COLOURS[n]}` }, `━ ${row.label}`)));
  };
});

let sorting = { column: COLUMNS[0], sign: 1 }, page = 0, shown = [];
let chosen = rows.filter((row) => row.rank && row.rank <= 4).sort((a, b) => a.rank - b.rank);

function drawTable() {
  const first = page * PAGE, lines = shown.slice(first, first + PAGE);
  $("candidates").tBodies[0].replaceChildren(...lines.map((row) => {
    const line = element("tr", { "aria-selected": chosen.includes(row) },
      ...COLUMNS.map((column) => element("td", { class: column.style ?? "" }, ...column.cell(row))));
    line.onclick = () => {
      if (row.curves) chosen = chosen.includes(row) ? chosen.filter((other) => other !== row) : [...chosen, row].slice(-MAX_CURVES);
      drawTable();
    };
    return line;
  }));
  $("count").textContent = `${lines.length ? first + 1 : 0} to ${first + lines.length} of ${shown.length}`;
  $("previous").disabled = !page;
  $("next").disabled = first + PAGE >= shown.length;
  curves.forEach((draw) => draw(chosen));
}

function update() {
  const words = $("search").value.trim().toLowerCase(), { column: { key }, sign } = sorting;
  shown = rows.filter((row) => (row.pareto || !$("front").checked) && !(row.nitrosamine_risk && $("unflagged").checked)
    && [row.label, row.predicted_smiles, row.amine_classes].join(" ").toLowerCase().includes(words));
  shown.sort((a, b) => (a[key] == null) - (b[key] == null) || sign * ((a[key] > b[key]) - (a[key] < b[key])));
  COLUMNS.forEach((column, n) => headings[n].setAttribute("aria-sort", column !== sorting.column ? "none" : sign > 0 ? "ascending" : "descending"));
  page = $("candidates").parentNode.scrollTop = 0;
  drawTable();
  tradeOffs.forEach((draw) => draw(shown));
}

const headings = COLUMNS.map((column) => {
  const heading = element("th", { class: column.style ?? "" }, element("button", {}, column.title));
  heading.onclick = () => { sorting = { column, sign: column === sorting.column ? -sorting.sign : 1 }; update(); };
  return heading;
});
$("candidates").tHead.rows[0].append(...headings);
for (const id of ["search", "front", "unflagged"]) $(id).oninput = update;
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  $(id).onclick = () => { page += step; drawTable(); $("candidates").parentNode.scrollTop = 0; };
}
update();
