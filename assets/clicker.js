// A presenter's clicker sends Page Down and Page Up. A slider or a list with the focus would keep them.

const BUTTONS = { PageDown: "Next", PageUp: "Back" };

export default function () {
  const move = (event) => {
    if (!(event.key in BUTTONS) || event.ctrlKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    document.querySelector(`.st-key-learn-${BUTTONS[event.key]} button`)?.click();
  };
  addEventListener("keydown", move, { capture: true });
  return () => removeEventListener("keydown", move, { capture: true });
}
