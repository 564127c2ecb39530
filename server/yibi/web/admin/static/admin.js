// Entry point of the admin page: form handlers and initialization.

import { drawAnnotations } from "./annotations.js";
import { sendRequest, setPhraseBlocked, startJob, TOKEN_STORAGE_KEY } from "./api.js";
import { refreshPage, runCardAction, serverStatus, setSignedIn } from "./cards.js";
import { createActionItem, createElement, findElement, renderIfChanged } from "./dom.js";
import { language, toggleLanguage, translate } from "./i18n.js";

/** Call `handleSubmit(fields, submitButton)` when the form in `cardSelector` is submitted. */
function addSubmitHandler(cardSelector, handleSubmit) {
  findElement(cardSelector).addEventListener("submit", (event) => {
    event.preventDefault();
    runCardAction(cardSelector, () => handleSubmit(event.target.elements, event.submitter));
  });
}

/** Return the trimmed, non-empty parts of the value of `field`, split at `separator`. */
const splitFieldValue = (field, separator) =>
  field.value
    .split(separator)
    .map((part) => part.trim())
    .filter(Boolean);

/** Request and render the entities, relations and completions of `text`. */
async function analyzeText(text) {
  const analysis = await (await sendRequest("try", { text })).json();
  drawAnnotations(findElement("#analysis .annotations"), text, analysis);
  const blockAndReanalyze = (phrase) => setPhraseBlocked(phrase, true).then(() => analyzeText(text));
  const relationTypes = [...new Set(analysis.relations.map(({ type }) => type))];
  renderIfChanged("#analysis .content", [text, analysis], () => [
    createElement(
      "ul.legend",
      relationTypes.map((type) => createElement("li", createElement("b", type), translate(type))),
    ),
    analysis.suggestions.length > 0 && createElement("h3", translate("suggestions")),
    createElement(
      "ul.items",
      analysis.suggestions.map((phrase) =>
        createActionItem(phrase, translate("block"), () => runCardAction("#analysis", () => blockAndReanalyze(phrase))),
      ),
    ),
  ]);
}

addSubmitHandler("#sign-in", ({ token }) => {
  sessionStorage.setItem(TOKEN_STORAGE_KEY, token.value.trim());
  token.value = "";
});

addSubmitHandler("#import", (fields, submitButton) => {
  const options = ["id_column", "id_from", "department"].map((name) => [name, fields[name].value.trim() || null]);
  const jobRequest = {
    action: submitButton.value,
    text_columns: splitFieldValue(fields.text_columns, /[,，]/),
    ...Object.fromEntries(options),
  };
  return startJob(jobRequest, [...fields.files.files], serverStatus.largest_upload);
});

addSubmitHandler("#lexicons", async ({ file, column }, submitButton) => {
  const lexiconName = file.files[0].name.replace(/\.[^.]*$/, "");
  const jobRequest = { action: submitButton.value, lexicon: lexiconName, text_columns: splitFieldValue(column, "\n") };
  await startJob(jobRequest, [file.files[0]], serverStatus.largest_upload);
});

addSubmitHandler("#blocklist", async ({ phrase }) => {
  const { matches } = await (await setPhraseBlocked(phrase.value, true)).json();
  const summary = matches.length ? translate("blockedMatches", matches) : translate("noBlockedMatches", phrase.value);
  findElement("#blocklist .matches").textContent = summary;
  phrase.value = "";
});

addSubmitHandler("#extension", async ({ sites, server, browser }) => {
  const requestBody = { sites: splitFieldValue(sites, /[\s,，]/), server: server.value, browser: browser.value };
  const response = await sendRequest("extension", requestBody);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(createElement("a"), { href, download: `yibi-${browser.value}.zip` }).click();
});

addSubmitHandler("#analysis", ({ text }) => analyzeText(text.value));

findElement("#language").addEventListener("click", toggleLanguage);
findElement("#sign-out").addEventListener("click", () => {
  sessionStorage.removeItem(TOKEN_STORAGE_KEY);
  location.reload();
});

document.documentElement.lang = language;
for (const element of document.querySelectorAll("[data-text]")) element.textContent = translate(element.dataset.text);
for (const field of document.querySelectorAll("[data-label]"))
  field.ariaLabel = field.placeholder = translate(field.dataset.label);
findElement("#extension [name=server]").defaultValue = new URL("..", location.href).href.replace(/\/$/, "");
if (sessionStorage.getItem(TOKEN_STORAGE_KEY)) refreshPage();
else setSignedIn(false);
