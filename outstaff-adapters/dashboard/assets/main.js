import { takeActions } from "./actions.js";
import { takeGestures } from "./gestures.js";
import { goLive } from "./live.js";

localStorage.setItem("base", new URL(document.baseURI).pathname);
takeActions();
takeGestures();
goLive();

// On a phone the sections are a strip, in which the current one may be out of sight.
const section = document.querySelector("#side [aria-current]");
if (section instanceof HTMLElement) section.parentElement?.scrollTo(section.offsetLeft - innerWidth / 3, 0);
