// Moves files and results between the user's disk, the browser and the app.

const BUSY = 429;
// Hidden files, Word's lock files, and files that Windows and macOS add to folders.
const SYSTEM_FILE = /^(\..*|~\$.*|thumbs\.db|desktop\.ini|__MACOSX)$/i;

/** Posts a form or JSON, waits while the app is busy, and throws the cause of any other refusal. */
export async function post(path, body, signal) {
  const content = body instanceof FormData
    ? { body }
    : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  for (;;) {
    const reply = await fetch(path, { method: "POST", signal, ...content }).catch(() => {
      throw new Error("it could not be sent; is the app still running?");
    });
    if (reply.ok) return reply;
    const refusal = await reply.json().catch(() => ({ error: `the reply was ${reply.status}` }));
    if (reply.status !== BUSY) throw new Error(refusal.error);
    await new Promise((resume) => setTimeout(resume, 1000 * (reply.headers.get("Retry-After") ?? 1)));
  }
}

export function download(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Returns each dropped file with its name, and those in any dropped folder with their paths. */
export async function droppedFiles(transfer) {
  // The browser empties `transfer` at the first `await`.
  const items = [...transfer.items]
    .filter((item) => item.kind === "file")
    .map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const lists = items.map(({ entry, file }) => (entry?.isDirectory ? filesIn(entry).then(documentsAmong) : [{ name: file.name, file }]));
  return (await Promise.all(lists)).flat();
}

/** Returns those of a folder's files that the command line would read, in the order of their paths. */
export function documentsAmong(files) {
  // A browser keeps a saved page's pictures and scripts in a folder beside it.
  const pages = files.filter(({ name }) => /\.html?$/i.test(name));
  const assets = pages.map(({ name }) => name.replace(/\.html?$/i, "_files/"));
  const isDocument = ({ name }) =>
    !name.split("/").slice(1).some((part) => SYSTEM_FILE.test(part)) && !assets.some((x) => name.startsWith(x));
  return files.filter(isDocument).sort((a, b) => a.name.localeCompare(b.name));
}

async function filesIn(folder) {
  const reader = folder.createReader();
  const readSome = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  const entries = [];
  for (let some = await readSome(); some.length; some = await readSome()) entries.push(...some);

  const found = [];
  for (const entry of entries) {
    if (entry.isDirectory) {
      found.push(...(await filesIn(entry)));
    } else {
      const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
      found.push({ name: entry.fullPath.slice(1), file });
    }
  }
  return found;
}
