// Renders the read-only patient chart beside the note.

const VITAL_SIGN_NAMES = ["体温", "脉搏", "呼吸", "血压"];
const timeFormatter = new Intl.DateTimeFormat("zh-CN", {
  month: "2-digit",
  day: "2-digit",
  hour: "2-digit",
  minute: "2-digit",
});

export function createElement(tagName, properties, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children);
  return element;
}

export const formatSexAndAge = ({ sex, age }) => `${sex === "male" ? "男" : "女"} ${age}岁`;

function createCard(title, time, ...children) {
  const timeLabel = createElement("small", {}, time ? timeFormatter.format(new Date(time)) : "");
  return createElement("section", {}, createElement("h3", {}, title, timeLabel), ...children);
}

const createList = (items) => createElement("ul", {}, ...items.map((item) => createElement("li", {}, item)));

function createObservationCard(title, observations) {
  const rows = observations.map(({ name, value, unit }) =>
    createElement(
      "tr",
      {},
      createElement("th", { scope: "row" }, name),
      createElement("td", {}, value),
      createElement("td", {}, unit),
    ),
  );
  return createCard(title, observations[0].time, createElement("table", {}, ...rows));
}

/** Return the header and cards that display a patient's `chart`. */
export function renderChart({ id, name, department, chart }) {
  const vitalSigns = VITAL_SIGN_NAMES.map((vitalSignName) =>
    chart.observations.find((observation) => observation.name === vitalSignName),
  );
  const labResults = chart.observations.filter(
    (observation) => ![...VITAL_SIGN_NAMES, "心率"].includes(observation.name),
  );
  return [
    createElement(
      "header",
      {},
      createElement("h2", {}, name, createElement("small", {}, formatSexAndAge(chart))),
      createElement("p", {}, `${department} · 住院号 ${id}`),
      createElement(
        "p",
        { className: chart.allergies.length ? "allergy" : "" },
        `过敏：${chart.allergies.join("、") || "未发现"}`,
      ),
    ),
    createCard("诊断", null, createList(chart.conditions)),
    createObservationCard("生命体征", vitalSigns),
    createObservationCard("检验检查", labResults),
    createCard("当前医嘱", null, createList(chart.medications)),
    ...chart.notes.map((note) => createCard(note.note_type, note.time, createElement("p", {}, note.text))),
  ];
}
