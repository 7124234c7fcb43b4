// A browser that is signed in has its pages below a path that only this origin knows.
const base = localStorage.getItem("base");
if (base && location.pathname !== "/sign-in" && !location.pathname.startsWith(base)) {
  location.replace(base + location.pathname.slice(1) + location.search);
}
