import { useEffect } from "preact/hooks";
import { ApiError, signIn } from "../app/api.js";
import { component, h } from "../app/dom.js";
import { replaceWith } from "../app/router.js";
import { button, mono } from "../components/controls.js";
import { checkbox, field, fieldError, formError, useForm } from "../components/form.js";

export const SignInScreen = component(({ code }) => {
  const form = useForm({ token: "", remember: false });

  const withToken = form.submit(async ({ token, remember }) => {
    const offered = token.trim();
    const wrong = fieldError("token", "That is not a token of this node. It may have been removed.");
    if (!/^[!-~]+$/.test(offered)) throw wrong;
    await signIn(offered, remember).catch((error) => {
      throw error.status === 401 ? wrong : error;
    });
  });

  const withCode = form.submit(async () => {
    try {
      await signIn(code, false);
    } catch (error) {
      throw error.status === 401 ? new ApiError("This link has been used, or has lapsed. Sign in with a token.") : error;
    } finally {
      replaceWith("overview");
    }
  });

  useEffect(() => {
    if (code) withCode();
    else document.getElementById(form.idOf("token")).focus();
  }, [code]);

  return h.main(
    { class: "sign-in" },
    h.form(
      { onSubmit: withToken },
      h.h1({ class: "brand" }, h.img({ src: "console/styles/logo.svg", alt: "" }), "Millrace"),
      // Password managers file a password under a name.
      h.input({ hidden: true, autocomplete: "username", value: "operator" }),
      formError(form),
      field(form, "token", "Token", {
        type: "password",
        autocomplete: "current-password",
        hint: ["Your own, or the node's: the file ", mono("token"), " in its data directory, or ", mono("http.token"), "."],
      }),
      checkbox("Stay signed in on this device", form.values.remember, (remember) => form.set({ remember })),
      button("Sign in", { kind: "primary", type: "submit", "aria-busy": form.busy }),
    ),
  );
});
