// Sends forms as verbs and orders. Nothing that was typed is cleared until the office has taken it.

import { refresh } from "./live.js";
import { toast } from "./toast.js";

/** @typedef {{ text?: string, data?: Record<string, unknown>, error?: { message: string } }} Answer */

/**
 * @param {string} path
 * @param {object} options
 * @returns {Promise<Answer | undefined>} nothing if it was refused, which the reader has then been told
 */
export async function act(path, options) {
  const headers = { "content-type": "application/json", "outstaff-action": "1" };
  /** @type {Answer} */
  const answer = await fetch(path, { method: "POST", headers, body: JSON.stringify(options) })
    .then((response) =>
      response.status === 413 ? { error: { message: "That is over 8 MiB. Send less." } } : response.json(),
    )
    .catch(() => ({ error: { message: "The office did not take that. Is it running, and are you signed in?" } }));
  // A verb's own words are for a terminal, and the page shows what it did.
  if (answer.error || path === "steer") toast(answer.error?.message ?? answer.text ?? "", Boolean(answer.error));
  else toast("", false);
  return answer.error ? undefined : answer;
}

/** @param {HTMLFormElement} form */
function fieldsOf(form) {
  return [...form.elements].filter(
    (it) => it instanceof HTMLInputElement || it instanceof HTMLTextAreaElement || it instanceof HTMLSelectElement,
  );
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
function optionsOf(form, button) {
  const options = { ...JSON.parse(form.dataset.options ?? "{}"), ...JSON.parse(button?.dataset.options ?? "{}") };
  for (const field of fieldsOf(form)) {
    const { name, value, dataset } = field;
    // Someone else may have written to it since the page was opened.
    if ("ifChanged" in dataset && field instanceof HTMLTextAreaElement && value === field.defaultValue) continue;
    if (!dataset.place) options[name] = value;
    else if (value.trim()) options[name] = [...(options[name] ?? []), `${dataset.place}:${value}`];
  }
  return options;
}

/** @type {WeakSet<HTMLFormElement>} */
const underWay = new WeakSet();

/** @param {SubmitEvent} event */
async function submit(event) {
  const form = event.target;
  if (!(form instanceof HTMLFormElement && form.dataset.do)) return;
  event.preventDefault();
  if (underWay.has(form) || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  underWay.add(form);
  const sent = fieldsOf(form).map((field) => ({ field, value: field.value }));
  const answer = await act(form.dataset.do, optionsOf(form, event.submitter));
  underWay.delete(form);
  if (!answer) return;
  const typedSince = sent.filter(
    ({ field, value }) => field.value.length > value.length && field.value.startsWith(value),
  );
  const rest = typedSince.map(({ field, value }) => ({ field, text: field.value.slice(value.length) }));
  for (const { field } of sent) field.closest(".draft")?.remove();
  form.reset();
  for (const { field, text } of rest) field.value = text;
  const then = form.dataset.then?.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(String(answer.data?.[name])));
  if (then) location.assign(new URL(then, document.baseURI));
  else refresh();
}

export function takeActions() {
  document.addEventListener("submit", submit);
  addEventListener("beforeunload", (event) => {
    const isUnsent = (/** @type {HTMLTextAreaElement} */ box) => box.value.trim() !== box.defaultValue.trim();
    if ([...document.querySelectorAll("textarea")].some(isUnsent)) event.preventDefault();
  });
}
