// A browser that is signed in has its pages below a path that only this origin knows.
const base = localStorage.getItem("base");
const root = base?.replace(/[^/]+\/$/, "");
const path = location.pathname;
if (base && root && path.startsWith(root) && path !== `${root}sign-in` && !path.startsWith(base)) {
  location.replace(base + path.slice(root.length) + location.search);
}
