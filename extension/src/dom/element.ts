type Child = Node | string | false | null | undefined;

/** Creates an element. String `children` become text nodes, so user and server text is never parsed as markup. */
export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML" | "style">> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return setChildren(Object.assign(document.createElement(tag), properties), ...children);
}

/** Replaces the children of `parent` with the truthy entries of `children`, and returns `parent`. */
export function setChildren<Parent extends ParentNode>(parent: Parent, ...children: Child[]): Parent {
  parent.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
  return parent;
}

export function createButton(label: string, onclick: () => unknown, className = ""): HTMLButtonElement {
  return createElement("button", { type: "button", className, onclick: () => void onclick() }, label);
}

export function createLabeledControl(label: string, control: HTMLElement): HTMLLabelElement {
  return createElement("label", {}, createElement("span", {}, label), control);
}
