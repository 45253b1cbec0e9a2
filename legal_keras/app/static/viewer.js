// Shows one result's page over the app, in a frame that runs no script.

import { download } from "./transfer.js";

const byId = (id) => document.getElementById(id);
const dialog = byId("viewer");
let shown = null;

export function view(result) {
  if (dialog.open) return;
  const page = new Blob([result.html], { type: "text/html;charset=utf-8" });
  const frame = document.createElement("iframe");
  frame.sandbox = "allow-same-origin allow-modals"; // These two let the app print it.
  frame.title = result.id;
  frame.src = URL.createObjectURL(page);
  frame.onload = () => {
    frame.contentDocument.addEventListener("keydown", (event) => event.key === "Escape" && dialog.close());
    // A link within the page must not add to the history, or Back would retrace each one.
    frame.contentDocument.addEventListener("click", (event) => {
      const link = event.target.closest("a[href^='#']");
      if (!link) return;
      event.preventDefault();
      frame.contentWindow.location.replace(link.href);
    });
  };
  shown = { id: result.id, page, frame };
  byId("viewer-title").textContent = result.id;
  byId("viewer-warnings").textContent = result.warnings.join(" ");
  dialog.append(frame);
  dialog.showModal();
  // The browser's Back button then closes the page, where it would have left the app.
  if (!history.state) history.pushState("viewer", "");
}

dialog.onclose = () => {
  for (const frame of dialog.querySelectorAll("iframe")) {
    if (dialog.open && frame === shown.frame) continue; // Another page has opened since.
    URL.revokeObjectURL(frame.src);
    frame.remove();
  }
};
window.onpopstate = () => dialog.close();
byId("close").onclick = () => dialog.close();
byId("print").onclick = () => shown.frame.contentWindow.print();
byId("save").onclick = () => download(shown.page, `${shown.id}.html`);
