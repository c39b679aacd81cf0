// The page for someone who is not logged in.

import { logIn } from "./api.js";
import { form, h } from "./dom.js";

export const brand = () => h("p", "brand", h("img", { src: "/icon.svg", alt: "" }), "Remit");

/** @param {() => Promise<void>} onLogin */
export function loginPage(onLogin) {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  token.autofocus = true;
  const card = form(
    "card",
    () => logIn({ token: token.value }).then(onLogin),
    h("h1", "", "Log in"),
    h("label", "field", "Your token", token),
    h("button", "primary", "Log in"),
  );
  const hint = h("p", "hint", "On the console's machine, ", h("code", "", "remit accounts link"));
  hint.append(" prints a link that logs you in.");
  return h("main", "login", brand(), card, hint);
}
