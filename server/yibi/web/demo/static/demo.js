// An example EHR. It integrates Yibi only through `Yibi.start` and `yibi.setPatient`.

import { createElement, formatSexAndAge, renderChart } from "./chart.js";
import { patients } from "./patients.js";

// Note type -> section -> initial row count of its textarea.
const NOTE_FORMS = {
  入院记录: { 主诉: 1, 现病史: 5, 既往史: 3, 个人史: 2, 家族史: 1, 体格检查: 5, 辅助检查: 2, 入院诊断: 2 },
  病程记录: { 病程记录: 12 },
  出院记录: { 入院情况: 4, 诊疗经过: 4, 出院诊断: 2, 出院情况: 3, 出院医嘱: 4 },
};

const getElement = (id) => document.getElementById(id);

// Patient id -> note type -> section -> text. It is saved in sessionStorage, so closing the tab discards it.
const notesByPatientId = JSON.parse(sessionStorage.getItem("notes") ?? "{}");
let currentPatient = patients[0];
let currentNoteType = "入院记录";

const getPatientNotes = ({ id }) => (notesByPatientId[id] ??= {});

function updateYibiPatient() {
  // Yibi reads the open form from the DOM, so pass only the other notes.
  const otherNotes = Object.entries(getPatientNotes(currentPatient))
    .filter(([noteType]) => noteType !== currentNoteType)
    .flatMap(([noteType, sections]) =>
      Object.entries(sections).map(([section, text]) => ({ note_type: noteType, section, text })),
    );
  const { id, name, department, chart } = currentPatient;
  const patient = { ...chart, notes: [...chart.notes, ...otherNotes] };
  yibi.setPatient({ id, name, department, noteType: currentNoteType, patient });
}

function resizeToContent(field) {
  field.style.minHeight = "";
  field.style.minHeight = `${field.scrollHeight + 2}px`;
}

function createSectionField([section, rowCount], index) {
  const sections = (getPatientNotes(currentPatient)[currentNoteType] ??= {});
  const field = createElement("textarea", {
    id: `section-${index}`,
    rows: rowCount,
    value: sections[section] ?? "",
    spellcheck: false,
  });
  if (section === "现病史") field.placeholder = `试着输入：${currentPatient.exampleInput}`;
  field.addEventListener("input", () => {
    sections[section] = field.value;
    getElement("saved").textContent = "未保存";
    if (field.scrollHeight > field.clientHeight) resizeToContent(field);
    field.scrollIntoView({ block: "nearest" });
  });
  return createElement("div", {}, createElement("label", { htmlFor: field.id }, section), field);
}

/** Return a navigation button, marked current if `isSelected`, that calls `onSelect` and renders the page. */
function createTabButton(isSelected, onSelect, ...children) {
  const onclick = () => {
    onSelect();
    renderPage();
  };
  return createElement("button", { type: "button", ariaCurrent: String(isSelected), onclick }, ...children);
}

function createPatientButton(patient) {
  const title = createElement("b", {}, `${patient.bed} ${patient.name}`);
  const details = createElement("small", {}, `${formatSexAndAge(patient.chart)} · ${patient.department}`);
  return createTabButton(patient === currentPatient, () => (currentPatient = patient), title, details);
}

const createNoteTypeButton = (noteType) =>
  createTabButton(noteType === currentNoteType, () => (currentNoteType = noteType), noteType);

function renderPage() {
  getElement("beds").replaceChildren(...patients.map(createPatientButton));
  getElement("chart").replaceChildren(...renderChart(currentPatient));
  getElement("note-types").replaceChildren(...Object.keys(NOTE_FORMS).map(createNoteTypeButton));
  getElement("note").replaceChildren(
    createElement("h2", {}, currentNoteType),
    ...Object.entries(NOTE_FORMS[currentNoteType]).map(createSectionField),
  );
  const fields = getElement("note").querySelectorAll("textarea");
  fields.forEach(resizeToContent);
  updateYibiPatient();
  fields[0].focus();
}

getElement("save").addEventListener("click", () => {
  sessionStorage.setItem("notes", JSON.stringify(notesByPatientId));
  getElement("saved").textContent = "已保存在本标签页";
});

const { token } = await (await fetch("config.json")).json();
const yibi = Yibi.start({ token, language: "zh" });
renderPage();
