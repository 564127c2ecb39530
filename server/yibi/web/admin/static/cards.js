// Polls the server's status and updates the cards.

import { sendRequest, setPhraseBlocked, startJob, TOKEN_STORAGE_KEY, UnauthorizedError } from "./api.js";
import { createActionItem, createElement, findElement, renderIfChanged } from "./dom.js";
import { formatNumber, translate } from "./i18n.js";
import * as views from "./views.js";

const IDLE_POLL_INTERVAL_MS = 3000;
const JOB_POLL_INTERVAL_MS = 400;
const CARDS_BY_JOB_ACTION = { lexicon: "#lexicons", lexicon_preview: "#lexicons", remove_batch: "#batches" };

export let serverStatus;
let pollTimer, libraryRevision;

const isJobRunning = () => serverStatus?.job?.state === "running";

/** Show the cards if `isSignedIn`, and the sign-in form otherwise. */
export function setSignedIn(isSignedIn) {
  findElement("#sign-in").hidden = isSignedIn;
  findElement("main").hidden = findElement("#sign-out").hidden = !isSignedIn;
}

function setConnectionState(message, isConnected) {
  renderIfChanged("#state", message, (text) => text);
  findElement("#state").className = isConnected ? "connected" : "disconnected";
}

/** Fetch the status, update the cards, and schedule the next poll. A 401 response signs the user out. */
export async function refreshPage() {
  try {
    serverStatus = await (await sendRequest("status")).json();
    updateStatusCards();
    if (serverStatus.indexes.revision !== libraryRevision && !isJobRunning()) await updateLibraryCards();
    setConnectionState(translate("ready"), true);
  } catch (error) {
    if (error instanceof UnauthorizedError) {
      sessionStorage.removeItem(TOKEN_STORAGE_KEY);
      findElement("#sign-in .error").textContent = error.message;
      setConnectionState("", false);
      return setSignedIn(false);
    }
    setConnectionState(error.message, false);
  }
  clearTimeout(pollTimer);
  pollTimer = setTimeout(refreshPage, isJobRunning() ? JOB_POLL_INTERVAL_MS : IDLE_POLL_INTERVAL_MS);
}

function updateStatusCards() {
  const { job } = serverStatus;
  setSignedIn(true);
  renderIfChanged("#statistics", views.formatStatistics(serverStatus), views.renderStatistics);
  renderIfChanged("#latency .content", serverStatus.routes, views.renderLatency);
  renderIfChanged("#model .content", serverStatus.model, views.renderModel);
  for (const cardSelector of ["#import", "#lexicons", "#batches"]) {
    const isOwnJob = (CARDS_BY_JOB_ACTION[job?.action] ?? "#import") === cardSelector;
    renderIfChanged(`${cardSelector} .job`, isOwnJob ? job : null, views.renderJob);
  }
  renderIfChanged("#blocklist .items", serverStatus.withdrawn, (phrases) => phrases.map(createBlocklistItem));
  for (const button of document.querySelectorAll(".starts-job")) button.disabled = isJobRunning();
  findElement("#extension [name=sites]").defaultValue = serverStatus.sites.join(" ");
}

async function updateLibraryCards() {
  const { revision, from_examples: usesExampleNotes } = serverStatus.indexes;
  const { census: sectionCounts, lexicons, batches } = await (await sendRequest("library")).json();
  libraryRevision = revision;
  renderIfChanged("#library .content", { sectionCounts, usesExampleNotes }, views.renderLibrary);
  renderIfChanged("#lexicons .items", lexicons, (entries) => entries.map(createLexiconItem));
  renderIfChanged("#batches .items", batches, (entries) => entries.map(createBatchItem));
}

function createBatchItem(batch) {
  const removeBatch = () =>
    confirm(translate("confirmRemoveBatch", batch.id, formatNumber(batch.exclusive_section_count))) &&
    startJob({ action: "remove_batch", batch: batch.id }, [], serverStatus.largest_upload);
  return createActionItem(views.renderBatch(batch), translate("remove"), () => runCardAction("#batches", removeBatch));
}

function createBlocklistItem(phrase) {
  const unblockPhrase = () => setPhraseBlocked(phrase, false);
  return createActionItem(phrase, translate("unblock"), () => runCardAction("#blocklist", unblockPhrase));
}

function createLexiconItem([lexiconName, termCount]) {
  const removeLexicon = () =>
    confirm(translate("confirmRemove", lexiconName)) &&
    startJob({ action: "lexicon", lexicon: lexiconName }, [], serverStatus.largest_upload);
  const label = [lexiconName, " ", createElement("small", translate("termCount", formatNumber(termCount)))];
  return createActionItem(label, translate("remove"), () => runCardAction("#lexicons", removeLexicon));
}

/** Await `action`, display its error, if any, in the card `cardSelector`, and refresh the page. */
export async function runCardAction(cardSelector, action) {
  const errorElement = findElement(`${cardSelector} [role=alert]`);
  errorElement.textContent = "";
  try {
    await action();
  } catch (error) {
    errorElement.textContent = error.message;
  }
  await refreshPage();
}
