// A question in a small dialog.
import { byId, el, put } from "./dom.js";
import { button } from "./parts.js";
import { t } from "./strings.js";

export const labelled = (label, field) => el("label.field", {}, label, field);

/** Gives the form's values by name, or null if the reader cancels. */
export function ask(title, fields, confirmation = t("ok")) {
  const dialog = byId("question");
  return new Promise((resolve) => {
    function onsubmit(event) {
      event.preventDefault();
      resolve(Object.fromEntries(new FormData(event.target)));
      dialog.close();
    }
    const buttons = [
      button(t("cancel"), () => dialog.close()),
      el("button.control.primary", {}, confirmation),
    ];
    put(
      dialog,
      el(
        "form",
        { onsubmit },
        el("h2", { id: "question-title" }, title),
        fields,
        el("div.toolbar", {}, buttons),
      ),
    );
    // The close event of an earlier question may arrive late, while this one is open.
    dialog.onclose = () => dialog.open || resolve(null);
    dialog.showModal();
    dialog.querySelector("input[type=text]")?.select();
  });
}
