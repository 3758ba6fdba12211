// One step of the visitor's makes one entry in the history. Streamlit would add another each time
// that the server completes the address, and Back would then seem to do nothing.
{
  const push = history.pushState.bind(history);
  let hasActed = false;
  const acted = (event) => (hasActed = !event.target.closest?.(".st-key-stop")); // its run is gone
  for (const kind of ["pointerdown", "keydown", "drop"]) addEventListener(kind, acted, true);
  addEventListener("popstate", () => (hasActed = false));
  history.pushState = (state, title, url) => {
    const completes = !location.search && new URL(url, location).pathname === location.pathname;
    if (completes || !hasActed) return history.replaceState(state, title, url);
    hasActed = false;
    push(state, title, url);
  };
}
