// Keys, dragging a ticket to another column, and beginning a comment on a line.

import { act } from "./actions.js";

/** @param {HTMLElement} number the button with a line's number */
function draftUnder(number) {
  const [line, template] = [number.parentElement, document.querySelector("template#draft")];
  if (!line || !(template instanceof HTMLTemplateElement)) return;
  if (!line.nextElementSibling?.matches(".draft")) line.after(template.content.cloneNode(true));
  const box = line.nextElementSibling?.querySelector("textarea");
  if (!box) return;
  box.dataset.place = `${line.closest(".file")?.getAttribute("data-path")}:${number.textContent}`;
  box.focus();
}

/** @param {MouseEvent} event */
function click({ target }) {
  if (!(target instanceof HTMLElement)) return;
  if (target.matches(".line > button")) draftUnder(target);
  else if ("discard" in target.dataset) target.closest(".draft")?.remove();
  else if ("skip" in target.dataset) document.getElementById("main")?.focus();
}

/**
 * @param {HTMLElement} from
 * @param {number} by
 */
function focusLine(from, by) {
  const numbers = [...(from.closest(".file")?.querySelectorAll(".line > button") ?? [])];
  const next = numbers[numbers.indexOf(from) + by];
  if (next instanceof HTMLElement) next.focus();
}

/** @param {string} key */
function follow(key) {
  const link = document.querySelector(`a[data-key="${CSS.escape(key)}"]`);
  if (link instanceof HTMLElement) link.click();
}

let previousKey = "";

/** @param {KeyboardEvent} event */
function press(event) {
  const { target, key } = event;
  const isChord = event.ctrlKey || event.metaKey;
  if (!(target instanceof HTMLElement) || event.isComposing) return;
  if (target instanceof HTMLTextAreaElement) {
    const isChat = target.name === "message" && !event.shiftKey;
    if (key !== "Enter" || !(isChord || isChat)) return;
    target.form?.requestSubmit();
  } else if (target.matches("input, select") || isChord || event.altKey) {
    return;
  } else if (target.matches(".line > button") && (key === "ArrowDown" || key === "ArrowUp")) {
    focusLine(target, key === "ArrowDown" ? 1 : -1);
  } else if (key === "/") {
    document.getElementById("find")?.focus();
  } else {
    if (previousKey === "g") follow(key);
    else if (key === "n") follow("+");
    previousKey = key;
    return;
  }
  event.preventDefault();
}

/** @type {{ key: string, from: Element | null } | undefined} */
let dragged;

/** @param {Event} event */
const columnAt = ({ target }) => (target instanceof Element ? target.closest("[data-status]") : null);

export function takeGestures() {
  document.addEventListener("click", click);
  document.addEventListener("keydown", press);
  document.addEventListener("dragstart", (event) => {
    const key = event.target instanceof HTMLElement && event.target.dataset.ticket;
    dragged = key ? { key, from: columnAt(event) } : undefined;
    if (key) event.dataTransfer?.setData("text/plain", key);
  });
  document.addEventListener("dragend", () => {
    dragged = undefined;
  });
  document.addEventListener("dragover", (event) => dragged && columnAt(event) && event.preventDefault());
  document.addEventListener("drop", (event) => {
    const column = columnAt(event);
    if (!dragged || !column) return;
    event.preventDefault();
    if (column !== dragged.from)
      act("verbs/ticket_move", { key: dragged.key, status: column.getAttribute("data-status") });
  });
}
