"""Test pages for the shared editor suite. Each defines `saved()`, which returns what the application would store."""

import html
import json
import re
from typing import NamedTuple

from tests.support.repository import REPOSITORY_ROOT, run_npm


class EditorSpec(NamedTuple):
    """A test page, and how to reach its editable field."""

    html: str
    field_selector: str
    frame_selectors: tuple[str, ...] = ()
    query: str = ""
    bold_script: str | None = None
    """Enables bold text. It is set only for rich-text editors, whose `saved()` returns HTML."""
    is_single_line: bool = False
    is_cross_site: bool = False

    def open_editor(self, page, site, origin=None):
        """Serve the editor on `site` and open it in `page`. Return the frame that defines `saved()`, and the field."""
        site.add_page(self.html.replace("OTHER_ORIGIN", site.cross_site_origin))
        page.goto(f"{origin or site.origin}/page.html{self.query}")
        application_frame = page.main_frame.child_frames[0] if self.is_cross_site else page
        application_frame.wait_for_function("!!window.saved")
        field_frame = page
        for frame_selector in self.frame_selectors:
            field_frame = field_frame.frame_locator(frame_selector)
        return application_frame, field_frame.locator(self.field_selector).first

    def extract_text(self, saved_content):
        """Return the plain text of `saved_content`, a result of the page's `saved()`."""
        if not self.bold_script:
            return saved_content
        html_with_newlines = re.sub(r"</(p|div)>\s*|<div>|<br>", "\n", saved_content)
        return re.sub("\n+", "\n", html.unescape(re.sub("<[^>]+>", "", html_with_newlines))).strip()


def build_script_tags(code, *npm_paths):
    """Return the HTML tags that load `npm_paths` and then run the JavaScript `code`."""
    tags = [
        f'<link rel="stylesheet" href="/npm/{npm_path}">'
        if npm_path.endswith("css")
        else f'<script src="/npm/{npm_path}"></script>'
        for npm_path in npm_paths
    ]
    return "".join(tags) + f"<script>{code}</script>"


LABEL_HTML = "<div>诊疗经过：</div>"
TEXTAREA_HTML = '<textarea id="note" rows="5" cols="60"></textarea>'
CONTENTEDITABLE_HTML = '<div id="note" contenteditable style="border: 1px solid; min-height: 90px"></div>'
SAVE_VALUE_SCRIPT = build_script_tags("saved = () => note.value")
BOLD_COMMAND = 'document.execCommand("bold")'
APP_ROOT_HTML = '<div id="app"></div>'

EDITOR_SPECS = {
    "textarea": EditorSpec(LABEL_HTML + TEXTAREA_HTML + SAVE_VALUE_SCRIPT, "#note"),
    "input": EditorSpec(
        '<label>诊疗经过 <input id="note" size="80"></label>' + SAVE_VALUE_SCRIPT, "#note", is_single_line=True
    ),
    "vue-textarea": EditorSpec(
        APP_ROOT_HTML + build_script_tags("", "element-plus/dist/index.css", ".pages/element.js"), "textarea"
    ),
    "vue-input": EditorSpec(
        APP_ROOT_HTML + build_script_tags("", "element-plus/dist/index.css", ".pages/element.js"),
        "#app input",
        query="?input",
        is_single_line=True,
    ),
    "react-textarea": EditorSpec(APP_ROOT_HTML + build_script_tags("", ".pages/antd.js"), "textarea"),
    "react-input": EditorSpec(
        APP_ROOT_HTML + build_script_tags("", ".pages/antd.js"), "#app input", query="?input", is_single_line=True
    ),
    "contenteditable": EditorSpec(
        LABEL_HTML + CONTENTEDITABLE_HTML + build_script_tags("saved = () => note.innerHTML"),
        "#note",
        bold_script=BOLD_COMMAND,
    ),
    "ckeditor4": EditorSpec(
        LABEL_HTML
        + TEXTAREA_HTML
        + build_script_tags(
            """editor = CKEDITOR.replace("note", { versionCheck: false, toolbar: [["Bold"]], entities: false });
            editor.on("instanceReady", () => (window.saved = () => editor.getData()))""",
            "ckeditor4/ckeditor.js",
        ),
        "body",
        frame_selectors=("iframe",),
        bold_script='editor.execCommand("bold")',
    ),
    "tinymce": EditorSpec(
        LABEL_HTML
        + TEXTAREA_HTML
        + build_script_tags(
            """tinymce.init({ selector: "#note", height: 260, entity_encoding: "raw", promotion: false,
              license_key: "gpl" })
              .then(([editor]) => (window.saved = () => editor.getContent()))""",
            "tinymce/tinymce.min.js",
        ),
        "body",
        frame_selectors=("iframe",),
        bold_script='tinymce.activeEditor.execCommand("Bold")',
    ),
    "wangeditor": EditorSpec(
        LABEL_HTML
        + '<div id="bar"></div><div id="note" style="height: 300px"></div>'
        + build_script_tags(
            """editor = wangEditor.createEditor({ selector: "#note", config: { autoFocus: false } });
            wangEditor.createToolbar({ editor, selector: "#bar", config: { toolbarKeys: ["bold", "headerSelect"] } });
            saved = () => editor.getHtml()""",
            "@wangeditor/editor/dist/css/style.css",
            "@wangeditor/editor/dist/index.js",
        ),
        "[data-slate-editor]",
        bold_script='editor.addMark("bold", true)',
    ),
    "quill": EditorSpec(
        LABEL_HTML
        + '<div id="note" style="height: 120px"></div>'
        + build_script_tags(
            'editor = new Quill("#note", { theme: "snow" }); saved = () => editor.getSemanticHTML()',
            "quill/dist/quill.snow.css",
            "quill/dist/quill.js",
        ),
        ".ql-editor",
        bold_script='editor.format("bold", true)',
    ),
    "ueditor": EditorSpec(
        LABEL_HTML
        + '<script id="note" type="text/plain"></script>'
        + build_script_tags(
            """editor = UE.getEditor("note", { toolbars: [["bold"]], serverUrl: "", enableAutoSave: false });
            let content = "";
            editor.addListener("contentChange", () => (content = editor.getContent()));
            editor.ready(() => (window.saved = () => content))""",
            "ueditor/example/public/ueditor/ueditor.config.js",
            "ueditor/example/public/ueditor/ueditor.all.js",
        ),
        "body",
        frame_selectors=("#ueditor_0",),
        bold_script='editor.document.execCommand("bold")',
    ),
    "kindeditor": EditorSpec(
        LABEL_HTML
        + TEXTAREA_HTML
        + build_script_tags(
            """KindEditor.ready((K) => (window.editor = K.create("#note", {
              items: ["bold"], width: 600, height: 200, indentChar: "",
              afterChange() { window.notifiedContent = this.html() },
              afterCreate() { window.saved = () => this.html() },
            })))""",
            "kindeditor/themes/default/default.css",
            "kindeditor/kindeditor-all.js",
        ),
        "body",
        frame_selectors=("iframe",),
        bold_script='editor.edit.doc.execCommand("bold")',
    ),
    "ckeditor5": EditorSpec(
        LABEL_HTML + APP_ROOT_HTML + build_script_tags("", "ckeditor5/dist/ckeditor5.css", ".pages/ckeditor5.js"),
        ".ck-editor__editable",
        bold_script='editor.execute("bold")',
    ),
    "tiptap": EditorSpec(
        "<style>p { margin: 0 }</style>" + LABEL_HTML + APP_ROOT_HTML + build_script_tags("", ".pages/tiptap.js"),
        ".tiptap",
        bold_script="editor.commands.toggleBold()",
    ),
    "structured-template": EditorSpec(
        """<div contenteditable><span contenteditable="false">诊疗经过：</span><span contenteditable="false">[<span
            id="note" contenteditable="true" style="display: inline-block; min-width: 500px"></span>]</span></div>"""
        + build_script_tags("saved = () => note.innerHTML"),
        "#note",
        bold_script=BOLD_COMMAND,
    ),
    "canvas-editor": EditorSpec(
        LABEL_HTML
        + """<div id="note"></div><script type="module">
            import Editor from "/npm/@hufe921/canvas-editor/dist/canvas-editor.js";
            window.editor = new Editor(note, [{ value: "" }], { height: 400 });
            const html = ({ value, bold }) => (bold ? `<b>${value}</b>` : value);
            window.saved = () => editor.command.getValue().data.main.map(html).join("");
        </script>""",
        "canvas",
        bold_script="editor.command.executeBold()",
    ),
}


def _build_shadow_root_script(mode):
    """Return a script tag that puts the textarea in a shadow root with `mode` ("open" or "closed")."""
    return build_script_tags(f"""const root = host.attachShadow({{ mode: "{mode}" }});
        root.innerHTML = {json.dumps(LABEL_HTML + TEXTAREA_HTML)};
        saved = () => root.lastChild.value""")


IFRAME_TEMPLATE = (
    '<iframe src="{}" style="width: 700px; height: 380px; margin: 30px; border: 5px solid; padding: 7px"></iframe>'
)
INNER_PAGE_PATH = "/inner.html"
"""The URL path of the textarea page that the frames load."""

CONTAINER_SPECS = {
    "nested-frames": EditorSpec(
        IFRAME_TEMPLATE.format("/middle.html") + build_script_tags("saved = () => frames[0][0].saved()"),
        "#note",
        ("iframe", "iframe"),
    ),
    "other-site-frame": EditorSpec(
        IFRAME_TEMPLATE.format("OTHER_ORIGIN/inner.html"), "#note", ("iframe",), is_cross_site=True
    ),
    # Uses document.write like UEditor. The second call removes the listeners that were added after the first.
    "written-frame": EditorSpec(
        LABEL_HTML
        + "<iframe></iframe>"
        + build_script_tags("""function write() {
            const inner = frames[0].document;
            inner.open(); inner.write("<!doctype html><body style='height: 120px'>"); inner.close();
            inner.designMode = "on";
        }
        write();
        setTimeout(() => { write(); window.saved = () => frames[0].document.body.innerHTML }, 100)"""),
        "body",
        ("iframe",),
        bold_script=f"frames[0].{BOLD_COMMAND}",
    ),
    "shadow": EditorSpec('<div id="host" style="width: 400px"></div>' + _build_shadow_root_script("open"), "#note"),
    "closed-shadow": EditorSpec(
        '<div id="host" style="width: 400px"></div>' + _build_shadow_root_script("closed"), "#host"
    ),
    "shadow-contenteditable": EditorSpec(
        '<div id="host"></div>'
        + build_script_tags(f"""host.attachShadow({{ mode: "open" }}).innerHTML =
            {json.dumps(LABEL_HTML + CONTENTEDITABLE_HTML)};
        saved = () => host.shadowRoot.lastChild.innerHTML"""),
        "#note",
        bold_script=BOLD_COMMAND,
    ),
    "modal-dialog": EditorSpec(
        f'<dialog id="form" style="overflow: hidden; transform: translateX(20px)">{LABEL_HTML}{TEXTAREA_HTML}</dialog>'
        + SAVE_VALUE_SCRIPT
        + build_script_tags("form.showModal()"),
        "#note",
    ),
    "added-later": EditorSpec(
        APP_ROOT_HTML
        + build_script_tags(
            f"""setTimeout(() => {{
                app.innerHTML = {json.dumps(LABEL_HTML + TEXTAREA_HTML)};
                window.saved = () => note.value;
            }}, 200)"""
        ),
        "#note",
    ),
    "scaled": EditorSpec(
        f'<div style="transform: scale(1.5); transform-origin: 0 0">{LABEL_HTML}{TEXTAREA_HTML}</div>'
        + SAVE_VALUE_SCRIPT,
        "#note",
    ),
    "zoomed": EditorSpec(
        "<style>html { zoom: 1.25 } body { zoom: 1.2 }</style>" + LABEL_HTML + TEXTAREA_HTML + SAVE_VALUE_SCRIPT,
        "#note",
    ),
    "scrolled": EditorSpec(
        f'<div style="padding: 2000px 0">{LABEL_HTML}{TEXTAREA_HTML}</div>' + SAVE_VALUE_SCRIPT, "#note"
    ),
}


def serve_editor_libraries(site):
    """Build the npm editors, and serve them and the specs' frame pages on `site`."""
    site.directories["/npm/"] = REPOSITORY_ROOT / "tests/browser/editors/node_modules"
    assert site.directories["/npm/"].is_dir(), "Run `npm ci --ignore-scripts` in tests/browser/editors."
    run_npm("tests/browser/editors", "run", "build")
    site.add_page(EDITOR_SPECS["textarea"].html, INNER_PAGE_PATH)
    site.add_page(IFRAME_TEMPLATE.format(INNER_PAGE_PATH), "/middle.html")
