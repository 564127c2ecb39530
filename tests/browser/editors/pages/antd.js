import { Form, Input } from "antd";
import { createElement as h } from "react";
import { createRoot } from "react-dom/client";

function Note() {
  const [form] = Form.useForm();
  window.saved = () => form.getFieldValue("course") ?? "";
  const field = location.search.includes("input") ? h(Input) : h(Input.TextArea, { rows: 5 });
  return h(Form, { form }, h(Form.Item, { label: "诊疗经过", name: "course" }, field));
}

createRoot(document.getElementById("app")).render(h(Note));
