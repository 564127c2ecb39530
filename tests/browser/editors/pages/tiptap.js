import { Editor } from "@tiptap/core";
import StarterKit from "@tiptap/starter-kit";

let content = "";
const onUpdate = ({ editor }) => (content = editor.getHTML());
window.editor = new Editor({ element: document.getElementById("app"), extensions: [StarterKit], onUpdate });
window.saved = () => content;
