let timer = 0;

/**
 * Says something at the foot of the page for a while. No text takes away what is there.
 * @param {string} text
 * @param {boolean} isUrgent
 */
export function toast(text, isUrgent) {
  const shown = document.getElementById("toast");
  if (!shown) return;
  shown.textContent = text;
  shown.className = isUrgent ? "urgent" : "";
  clearTimeout(timer);
  timer = setTimeout(() => shown.replaceChildren(), isUrgent ? 12_000 : 4000);
}
