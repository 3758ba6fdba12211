// Typed text reaches the server when its box loses the focus, which is the very click that uses it.
// That click would act on the text from before, so it waits for the rerun.

const BUTTONS = '[data-testid="stDownloadButton"] button, [data-testid="stButton"] button';
const NO_RERUN_MILLISECONDS = 1500; // the server had that text already

function afterRerun() {
  const app = document.querySelector("[data-test-script-state]");
  const isIdle = () => app.dataset.testScriptState === "notRunning";
  return new Promise((done) => {
    const end = () => isIdle() && (watch.disconnect(), setTimeout(done));
    const watch = new MutationObserver(end);
    watch.observe(app, { attributeFilter: ["data-test-script-state"] });
    setTimeout(end, NO_RERUN_MILLISECONDS);
  });
}

let sending = null;

function noteTyping({ target }) {
  if (target.matches('[data-testid="stTextInput"] input')) sending = afterRerun().then(() => (sending = null));
}

function holdClick(event) {
  const button = event.target.closest(BUTTONS);
  if (!button || !sending) return;
  event.stopPropagation();
  // The rerun may put a new button in its place.
  const key = [...button.closest('[class*="st-key-"]').classList].find((name) => name.startsWith("st-key-"));
  sending.then(() => (button.isConnected ? button : document.querySelector(`.${key} button`))?.click());
}

export default function () {
  const stop = new AbortController();
  const options = { capture: true, signal: stop.signal };
  document.addEventListener("change", (event) => noteTyping(event), options);
  document.addEventListener("click", (event) => holdClick(event), options);
  return () => stop.abort();
}
