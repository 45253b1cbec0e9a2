// Takes files and pasted text, sends them one at a time, and reports how that goes.

import { addResult, counted, element, matching, showTable } from "./table.js";
import { documentsAmong, download, droppedFiles, post } from "./transfer.js";
import { view } from "./viewer.js";

const byId = (id) => document.getElementById(id);
const { modes, mebibytes } = JSON.parse(byId("settings").textContent);
for (const [name, mode] of Object.entries(modes)) Object.assign(mode, { name, results: [], ids: new Set() });

const currentMode = () => modes[document.querySelector("[name=mode]:checked").value];

// The run in progress, or null. Its queue holds `{mode, name, file}` and `{mode, name, document}`.
let run = null;

function add(items) {
  const jobs = items.map((item) => ({ mode: currentMode(), ...item }));
  if (run) run.queue.push(...jobs);
  else if (jobs.length) start(jobs);
}

async function start(queue) {
  run = { queue, done: 0, results: [], failures: 0, stopper: new AbortController() };
  const { signal } = run.stopper;
  byId("problems").replaceChildren();
  byId("search").value = "";
  showTable(currentMode());
  byId("work").hidden = false;
  showProgress(queue[0]);
  byId("status").scrollIntoView({ block: "nearest" });
  while (queue.length && !signal.aborted) {
    const job = queue[0];
    showProgress(job);
    try {
      queue.splice(0, 1, ...(await (job.file ? readFile : analyse)(job, signal)));
    } catch (error) {
      if (signal.aborted) break;
      fail(job.name, error.message);
      queue.shift();
    }
  }
  finish();
}

/** Returns a job for each document of a file. */
async function readFile({ mode, name, file }, signal) {
  if (file.size > mebibytes * 2 ** 20) throw new Error(`over the app's limit of ${mebibytes} MiB`);
  const form = new FormData();
  form.append("file", file, name);
  const options = ["encoding", "text_column"].map((id) => [id, byId(id).value.trim()]);
  const query = new URLSearchParams(options.filter(([, value]) => value));
  const found = await (await post(`page/${mode.name}/documents?${query}`, form, signal)).json();
  found.errors.forEach((message) => fail(name, message));
  found.warnings.forEach((message) => report(name, message, "problem warning"));
  return found.documents.map((document) => ({ mode, name: document.id, document, warnings: found.warnings }));
}

/** Adds a document's result to its table, and returns no further jobs. */
async function analyse({ mode, name, document, warnings = [] }, signal) {
  let id = name; // The workbook's sheets join on it, so two files of one name must differ.
  for (let copy = 2; mode.ids.has(id); copy++) id = `${name} (${copy})`;
  const result = await (await post(`page/${mode.name}/result`, { ...document, id }, signal)).json();
  result.warnings.forEach((message) => report(id, message, "problem warning"));
  Object.assign(result, { id, warnings: [...warnings, ...result.warnings] });
  mode.ids.add(id);
  addResult(mode, result, document.text);
  showTable(currentMode());
  run.results.push(result);
  return [];
}

function showProgress(job) {
  const done = run.results.length + run.failures;
  const total = done + run.queue.length;
  if (total > 1) Object.assign(byId("progress"), { max: total, value: done });
  else byId("progress").removeAttribute("value");
  byId("status").textContent = `Reading ${job.name}${total > 1 ? ` (${done + 1} of ${total})` : ""}…`;
}

function finish() {
  const { results, failures, queue } = run;
  run = null;
  if (document.activeElement === byId("stop")) byId("choose").focus({ preventScroll: true });
  byId("work").hidden = true;
  byId("status").textContent = [
    `${counted(results.length, "document")} read.`,
    failures ? `${failures} could not be read.` : "",
    queue.length ? `Stopped, with ${queue.length} left.` : "",
  ].join(" ").trim();
  if (results.length === 1 && !failures && !queue.length) view(results[0]);
  else if (!byId("viewer").open) byId("status").scrollIntoView({ block: "start", behavior: "smooth" });
}

function report(name, message, className) {
  const text = message.startsWith(name) ? message : `${name}: ${message}`;
  byId("problems").append(element("li", { className }, text));
}

function fail(name, message) {
  run.failures++;
  report(name, message, "problem");
}

function showMode() {
  const mode = currentMode();
  const addSamples = async (names) => {
    const fetched = names.map(async (name) => {
      const reply = await fetch(`samples/${mode.name}/${encodeURIComponent(name)}`);
      return { mode, name, file: await reply.blob() };
    });
    add(await Promise.all(fetched));
  };
  const button = (label, names) => element("button", { type: "button", onclick: () => addSamples(names) }, label);
  const label = (name) => name[0].toUpperCase() + name.slice(1).replace(/\.txt$/, "").replaceAll("_", " ");
  byId("samples").replaceChildren(
    ...mode.samples.map((name) => button(label(name), [name])),
    button("All of them, as a table", mode.samples),
  );
  byId("search").value = "";
  showTable(mode);
}

for (const radio of document.getElementsByName("mode")) radio.onchange = showMode;
byId("choose").onclick = () => byId("files").click();
byId("choose-folder").onclick = () => byId("folder").click();
byId("files").onchange = byId("folder").onchange = ({ target }) => {
  const files = [...target.files].map((file) => ({ name: file.webkitRelativePath || file.name, file }));
  add(target.webkitdirectory ? documentsAmong(files) : files);
  target.value = ""; // or choosing the same file again would do nothing
};
byId("paste").onsubmit = (event) => {
  event.preventDefault();
  if (byId("text").value.trim()) add([{ name: "Pasted text", document: { text: byId("text").value } }]);
};
byId("stop").onclick = () => run?.stopper.abort();
byId("search").oninput = () => showTable(currentMode());
byId("clear").onclick = () => {
  Object.assign(currentMode(), { results: [], ids: new Set() });
  byId("problems").replaceChildren();
  byId("status").textContent = byId("search").value = "";
  showTable(currentMode());
  byId("choose").focus();
};
byId("workbook").onclick = async () => {
  const mode = currentMode();
  try {
    const reply = await post(`page/${mode.name}/workbook`, matching(mode).flatMap((result) => result.rows));
    download(await reply.blob(), "cases.xlsx");
  } catch (error) {
    report("The download", error.message, "problem");
  }
};
byId("jsonl").onclick = () => {
  download(new Blob(matching(currentMode()).map((result) => `${result.json}\n`)), "cases.jsonl");
};

// Files may be dropped anywhere. Dragged text is left to the browser.
const hasFiles = (event) => event.dataTransfer.types.includes("Files");
window.ondragover = (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dragging");
};
window.ondragleave = () => document.body.classList.remove("dragging");
window.ondrop = async (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  try {
    const files = await droppedFiles(event.dataTransfer);
    if (!files.length) throw new Error("it has no documents");
    add(files);
  } catch (error) {
    report("The folder", error.message, "problem");
  }
};
window.onbeforeunload = (event) => {
  if (run || Object.values(modes).some((mode) => mode.results.length > 1)) event.preventDefault();
};

showMode();
