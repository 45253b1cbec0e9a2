// The table of results. A user's text enters it only as `textContent`, so it stays text.

import { view } from "./viewer.js";

const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** Returns the results that have every word of the search box, and every phrase in quotation marks. */
export function matching(mode) {
  const terms = [...plain(byId("search").value).matchAll(/["“]([^"”]+)["”]|[^\s"“”]+/g)];
  const patterns = terms.map(([word, phrase]) => {
    const escaped = (phrase ?? word).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    // A number matches only whole, so that 302 does not find 3021.
    return new RegExp(escaped.replace(/^\d/, "(?<!\\d)$&").replace(/\d$/, "$&(?!\\d)"));
  });
  return mode.results.filter((result) => patterns.every((pattern) => pattern.test(result.searched)));
}

function plain(text) {
  return text.toLowerCase().replace(/\s+/g, " ");
}

export function addResult(mode, result, text) {
  const rows = result.rows.filter(([sheet]) => !mode.unsearched.includes(sheet));
  const words = rows.flatMap(([, cells]) => cells).filter((cell) => typeof cell === "string");
  result.searched = plain([...words, text].join(" | "));
  result.row = rowOf(mode, result);
  mode.results.push(result);
}

export function showTable(mode) {
  const shown = matching(mode);
  const total = counted(mode.results.length, mode.noun);
  byId("results").hidden = !mode.results.length;
  byId("count").textContent = shown.length < mode.results.length ? `${shown.length} of ${total}` : total;
  byId("workbook").disabled = byId("jsonl").disabled = !shown.length;
  byId("headings").replaceChildren(...mode.columns.map((x) => element("th", { scope: "col" }, x.heading)));

  // Rows that stay are not touched, so that one keeps the keyboard's focus while others arrive.
  const body = byId("rows");
  const kept = shown.length >= body.rows.length && [...body.rows].every((row, n) => row === shown[n].row);
  if (!kept) body.replaceChildren();
  for (const result of shown.slice(body.rows.length)) body.append(result.row);
}

function rowOf(mode, result) {
  const [[, values]] = result.rows;
  const [name, ...others] = mode.columns;
  const button = element("button", { type: "button" }, values[name.index] ?? result.id);
  const cells = others.map((column) => {
    const cell = element("td", { className: column.key, textContent: values[column.index] });
    cell.dataset.heading = column.heading;
    return cell;
  });
  return element("tr", { onclick: () => view(result) }, element("th", { scope: "row" }, button), ...cells);
}
