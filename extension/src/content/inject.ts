/** Injects bridge.js into `ownerDocument`. Chrome 109 cannot declare a main-world content script in the manifest. */
export async function injectPageBridge(ownerDocument: Document): Promise<void> {
  const script = ownerDocument.createElement("script");
  script.src = chrome.runtime.getURL("bridge.js");
  ownerDocument.documentElement.append(script);
  await new Promise((resolve) => (script.onload = resolve));
  script.remove();
}
