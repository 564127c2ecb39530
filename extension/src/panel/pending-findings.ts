/** Lists the normal and negative findings in inserted text until they are confirmed or rewritten. */

import type { Draft } from "../completion/draft";
import { createElement, setChildren } from "../dom/element";
import { highlightSlots } from "../dom/slot-highlight";
import { getLanguageTag } from "../i18n";
import { messages } from "../i18n/panel";
import type { TabSession } from "../session/tab-session";
import { FindingTracker, trimClause, type TrackedFinding } from "./finding-tracker";

/** The list for the current patient. The findings of other patients are retained until the page is closed. */
export class PendingFindings {
  readonly element = createElement("section", { className: "unconfirmed", hidden: true });
  private readonly trackersByChartId = new Map<string | undefined, FindingTracker>();
  private draggedClauses: string[] = [];
  private renderedStateJson = "";

  constructor(private readonly session: TabSession) {
    let chartId = session.chart.value?.id;
    session.chart.subscribe((chart) => {
      if (chart?.id !== chartId) this.handlePatientChange();
      chartId = chart?.id;
    }, session.signal);
    session.draft.subscribe((draft) => this.syncWithDraft(draft), session.signal);
    session.preferences.subscribe(() => this.render(), session.signal);
  }

  get count(): number {
    return this.getVisibleFindings().length;
  }

  /** Records `clauses`, which are about to be inserted into the draft. They are listed once they appear in it. */
  addFindings(clauses: string[]): void {
    const draft = this.session.draft.value;
    if (draft) this.tracker.addFindings(clauses, draft);
  }

  /** Records `clauses` at the start of a drag. They are added once they appear in a field. */
  setDraggedClauses(clauses: string[]): void {
    this.draggedClauses = clauses;
  }

  private get tracker(): FindingTracker {
    const chartId = this.session.chart.value?.id;
    if (!this.trackersByChartId.has(chartId)) this.trackersByChartId.set(chartId, new FindingTracker());
    return this.trackersByChartId.get(chartId)!;
  }

  private handlePatientChange(): void {
    this.draggedClauses = [];
    // Findings that were inserted before any patient was identified are listed only if this patient's note has them.
    const unattributedFindings = this.trackersByChartId.get(undefined)?.findings ?? [];
    this.trackersByChartId.delete(undefined);
    for (const { clause, field } of unattributedFindings) {
      if (field.key === this.session.draft.value?.key) this.tracker.addFindings([clause], { ...field, text: "" });
    }
    this.render();
  }

  private confirmFindings(findings: TrackedFinding[]): void {
    this.tracker.removeFindings(findings);
    this.render();
  }

  private getVisibleFindings(): TrackedFinding[] {
    const isInCurrentField = ({ field }: TrackedFinding) => Number(field.key === this.session.draft.value?.key);
    return this.tracker.findings
      .filter(({ spans }) => spans.length)
      .sort((a, b) => isInCurrentField(b) - isInCurrentField(a));
  }

  private syncWithDraft(draft: Draft | null): void {
    if (draft && !this.session.isPaused.value) {
      const { draggedClauses } = this;
      if (draggedClauses.length && draggedClauses.every((clause) => draft.text.includes(trimClause(clause)))) {
        this.draggedClauses = [];
        this.tracker.addFindings(draggedClauses, { ...draft, text: "" });
      }
      this.tracker.updateField(draft);
    }
    this.render();
  }

  private render(): void {
    const [visibleFindings, currentFieldKey] = [this.getVisibleFindings(), this.session.draft.value?.key];
    const rowStates = visibleFindings.map((finding) => [finding.field.key, finding.clause, getCurrentText(finding)]);
    const stateJson = JSON.stringify([this.session.chart.value?.id, getLanguageTag(), currentFieldKey, rowStates]);
    if (stateJson === this.renderedStateJson) return;
    this.renderedStateJson = stateJson;
    this.element.hidden = !visibleFindings.length;
    if (!visibleFindings.length) return void setChildren(this.element);
    const confirmAllButton = createConfirmButton(messages.confirmAll, () => this.confirmFindings(visibleFindings));
    setChildren(
      this.element,
      createElement(
        "h3",
        {},
        messages.formatPendingCount(visibleFindings.length),
        visibleFindings.length > 1 && confirmAllButton,
      ),
      createElement("small", {}, messages.confirmHint),
      createElement(
        "ul",
        {},
        ...visibleFindings.map((finding, index) =>
          this.createRow(finding, index, finding.field.key === currentFieldKey),
        ),
      ),
    );
  }

  private createRow(finding: TrackedFinding, index: number, isInCurrentField: boolean): HTMLElement {
    const selectClause = () => this.session.selectSpan(finding.spans[0]!);
    const confirmButton = createConfirmButton(
      messages.confirm,
      () => {
        const hadFocus = confirmButton.matches(":focus");
        this.confirmFindings([finding]);
        const remainingButtons = [...this.element.querySelectorAll<HTMLElement>(".action")];
        if (hadFocus) (remainingButtons[index] ?? remainingButtons.at(-1))?.focus();
      },
      "action",
    );
    confirmButton.ariaLabel = `${messages.confirm} ${getCurrentText(finding)}`;
    const clauseButton = createElement(
      "button",
      { type: "button", disabled: !isInCurrentField, onclick: selectClause },
      !isInCurrentField && createElement("small", {}, `${finding.field.label} `),
      ...highlightSlots(getCurrentText(finding)),
    );
    return createElement("li", {}, clauseButton, confirmButton);
  }
}

/** Returns the clause of `finding` as the note has it, with the values of its filled slots. */
function getCurrentText({ field, spans: [span] }: TrackedFinding): string {
  return field.text.slice(span?.start, span?.end);
}

/** Creates a button that ignores the second click of a double click, when the list has moved under the pointer. */
function createConfirmButton(label: string, onConfirm: () => void, className = ""): HTMLButtonElement {
  const onclick = ({ detail }: MouseEvent) => void (detail > 1 || onConfirm());
  return createElement("button", { type: "button", className, onclick }, label);
}
