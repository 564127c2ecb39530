import { ElForm, ElFormItem, ElInput } from "element-plus";
import { createApp, h, ref } from "vue";

const text = ref("");
const type = location.search.includes("input") ? "text" : "textarea";
const input = () => h(ElInput, { type, rows: 5, modelValue: text.value, "onUpdate:modelValue": (value) => (text.value = value) });
createApp(() => h(ElForm, () => h(ElFormItem, { label: "诊疗经过" }, input))).mount("#app");
window.saved = () => text.value;
