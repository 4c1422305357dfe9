// Keys, typed text and the banner. The forms also work without this script.
(() => {
  const editor = document.getElementById("editor");
  const area = editor?.querySelector("textarea");
  const remembered = (action) => {
    try { return action(sessionStorage); } catch { return null; } // It may be full, or forbidden.
  };

  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input:not([type=checkbox]), textarea, select");
    if (event.isComposing) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      if (!event.repeat) document.getElementById("save")?.click();
    } else if (event.key === "Escape" && editor?.open) {
      editor.open = false;
      editor.querySelector("summary").focus();
    } else if (["Escape", "Enter"].includes(event.key) && event.target.name === "note") {
      event.target.blur();
    }
    // While the editor is open, a letter is meant for it, wherever the focus has gone.
    if (isTyping || editor?.open || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const target = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key);
    if (!target) return;
    event.preventDefault();
    target.focus();
    target.click();
    if (editor?.open) area.focus();
  });

  // Typed text outlasts a reload, a skip, another page and a lost connection.
  for (const field of document.querySelectorAll("[data-keep]")) {
    const key = field.dataset.keep;
    const original = field === area ? field.form.shown.value : "";
    const keep = () => remembered((s) => (field.value === original ? s.removeItem(key) : s.setItem(key, field.value)));
    field.value = remembered((s) => s.getItem(key)) ?? field.value;
    keep();
    field.addEventListener("input", keep);
    if (field === area && field.value !== original) editor.open = true;
  }
  if (editor?.open) {
    const before = area.value.split("\n").slice(0, Math.max(0, area.dataset.line - 1));
    const start = before.reduce((sum, line) => sum + line.length + 1, 0);
    area.focus();
    if (area.dataset.line) area.setSelectionRange(start, start);
  }
  // Once a decision is stored, so is its text.
  const settled = document.getElementById("last")?.dataset.item;
  if (settled && !document.querySelector(`[data-keep="${settled}"]`)) remembered((s) => s.removeItem(settled));

  // A form that comes back to its own page comes back to the same place in it.
  document.addEventListener("submit", (event) => {
    if (!event.target.elements.back) return;
    const open = [...document.querySelectorAll("main details")].map((each) => each.open);
    remembered((s) => s.setItem("place", JSON.stringify([location.pathname, scrollY, open])));
  });
  const [path, top, open] = JSON.parse(remembered((s) => s.getItem("place"))) ?? [];
  remembered((s) => s.removeItem("place"));
  if (path === location.pathname) {
    document.querySelectorAll("main details").forEach((each, at) => { each.open = open[at] ?? each.open; });
    addEventListener("load", () => scrollTo(0, top));
  }

  const banner = document.getElementById("banner");
  if (!banner) return;
  const [running, lost, changed] = ["running", "lost", "changed"].map((id) => document.getElementById(id));
  const shown = () => running.firstElementChild?.dataset ?? {};
  changed.querySelector("button").addEventListener("click", () => location.reload());
  const revision = shown().revision;
  const isInUse = () =>
    document.querySelector("main :is(form[method=post], details[open], :focus)") || String(getSelection());

  async function look() {
    const query = new URLSearchParams({ state: shown().state ?? "" });
    const response = await fetch(`${banner.dataset.from}&${query}`, { signal: AbortSignal.timeout(30_000) });
    if (!response.ok) throw new Error(response.statusText);
    if (response.status === 204) return;
    running.innerHTML = await response.text();
    for (const back of running.querySelectorAll("[name=back]")) back.value = banner.dataset.back;
    if (!revision || shown().revision === revision) return;
    if (isInUse() || running.querySelector(".running")) changed.hidden = false;
    else location.reload();
  }
  async function watch() {
    if (!document.hidden) lost.hidden = await look().then(() => true, () => false);
    setTimeout(watch, 1000);
  }
  setTimeout(watch, 1000);
})();
