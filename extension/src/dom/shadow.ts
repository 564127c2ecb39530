/**
 * Creates a detached element with the attribute `attributeName` and a closed shadow root styled by `css`, isolated from
 * the page's styles and scripts.
 */
export function createShadowHost(
  attributeName: `yibi-${string}`,
  css: string,
): { host: HTMLElement; root: ShadowRoot } {
  // Use a built-in element: a page could define a custom element and access its root through ElementInternals.
  const host = document.createElement("div");
  host.setAttribute(attributeName, "");
  const root = host.attachShadow({ mode: "closed" });
  try {
    // Unlike <style>, a constructed style sheet is allowed by a strict content security policy.
    const styleSheet = new CSSStyleSheet();
    styleSheet.replaceSync(css);
    root.adoptedStyleSheets = [styleSheet];
  } catch {
    // Older Firefox blocks constructed style sheets in content scripts, but exempts their <style> from the policy.
    root.append(Object.assign(document.createElement("style"), { textContent: css }));
  }
  return { host, root };
}
