// Every page works without this file.

// Choosing another trial loads another page. It opens where this one was, so that nothing jumps.
addEventListener("click", (event) => {
  const dot = event.target.closest?.("a.dot[href$='#trials']");
  const top = document.getElementById("trials")?.getBoundingClientRect().top;
  if (!dot || top === undefined) return;
  try {
    sessionStorage.setItem("trials-at", JSON.stringify([dot.href, top]));
  } catch {} // Without storage, the link's own anchor serves.
});
addEventListener("load", () => {
  try {
    const [address, top] = JSON.parse(sessionStorage.getItem("trials-at")) ?? [];
    sessionStorage.removeItem("trials-at");
    if (address === location.href) scrollBy(0, document.getElementById("trials").getBoundingClientRect().top - top);
  } catch {}
});

{% include "forms.js" %}
