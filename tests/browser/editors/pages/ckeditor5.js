import { Bold, ClassicEditor, Essentials, Paragraph } from "ckeditor5";

const config = { licenseKey: "GPL", plugins: [Essentials, Paragraph, Bold], toolbar: ["bold"] };
ClassicEditor.create({ ...config, attachTo: document.getElementById("app") }).then((editor) => {
  let content = "";
  editor.model.document.on("change:data", () => (content = editor.getData()));
  Object.assign(window, { editor, saved: () => content });
});
