// Brings what is on the screen in line with a page that was fetched again, and leaves alone what the reader is doing:
// focus, scrolling, unsent text, and whatever they opened or closed.

/** @type {WeakSet<Element>} */
const toggledByReader = new WeakSet();

document.addEventListener("click", ({ target }) => {
  const details = target instanceof Element && target.closest("summary")?.parentElement;
  if (details) toggledByReader.add(details);
});

/** @param {Node | null} node */
const idOf = (node) => (node instanceof Element ? node.id : "");

/** @param {Node} node */
const isReaders = (node) => node instanceof HTMLElement && "keep" in node.dataset;

/**
 * @param {Element} shown
 * @param {Element} fresh
 */
function copyAttributes(shown, fresh) {
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value === shown.getAttribute(name) || (name === "open" && toggledByReader.has(shown))) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 */
function morphChildren(shown, fresh) {
  const wanted = [...fresh.childNodes];
  const wantedIds = new Set(wanted.map(idOf));
  const named = new Map([...shown.children].map((child) => [child.id, child]));
  /** @type {ChildNode[]} */
  const left = [];
  for (const node of [...shown.childNodes]) {
    if (idOf(node) && !wantedIds.has(idOf(node))) node.remove();
    else if (!isReaders(node)) left.push(node);
  }
  const unused = new Set(left);
  let at = 0;
  for (const node of wanted) {
    const id = idOf(node);
    // Moving a node would take the focus from it, so those in its way go instead.
    while (at < left.length && (!unused.has(left[at]) || (id && named.has(id) && !idOf(left[at])))) at += 1;
    const next = left[at] ?? null;
    const match = id ? named.get(id) : !idOf(next) && next?.nodeName === node.nodeName ? next : undefined;
    if (match !== next) shown.insertBefore(match ?? node, next);
    if (match && unused.delete(match)) morph(match, node);
  }
  for (const node of unused) node.remove();
}

/**
 * @param {Node} shown
 * @param {Node} fresh
 */
export function morph(shown, fresh) {
  if (!(shown instanceof Element && fresh instanceof Element)) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  const version = fresh.getAttribute("data-version");
  if ((version && version === shown.getAttribute("data-version")) || shown.isEqualNode(fresh)) return;
  copyAttributes(shown, fresh);
  morphChildren(shown, fresh);
}
