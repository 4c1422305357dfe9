// Keys, and the progress of a running study.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    document.getElementById("save")?.click();
    return;
  }
  const isTyping = event.target.matches("input, textarea, select");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const target = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key);
  if (!target) return;
  event.preventDefault();
  target.focus();
  target.click();
  if (target.matches("summary")) target.parentElement.querySelector("textarea").focus();
});

const running = document.getElementById("running");
if (running) setInterval(async () => {
  if (document.hidden) return;
  const response = await fetch(running.dataset.from).catch(() => null);
  const text = response?.ok ? await response.text() : "";
  if (text.trim() !== running.innerHTML.trim()) running.innerHTML = text;
}, 2000);
