"""Replacement of HTML form controls by the values that they display."""

import re
from collections import defaultdict
from itertools import pairwise

from yibi.importers.formats.markup import Element
from yibi.importers.formats.runs import CHECKED_BOX, UNCHECKED_BOX

_CHOICE_TYPES = {"radio", "checkbox"}
_NON_TEXT_TYPES = {"hidden", "password", "submit", "reset", "button", "image", "file", "color"}
# The text after a control is its caption only if it is delimited. In 有发热。 the caption's end is unknown.
_CAPTION_PATTERN = re.compile(r"\s*+(?:[^\s，。；、,;：:]{1,20}+(?=\s|\Z)|\w(?=[，。；、,;]))")
_LABEL_END_PATTERN = re.compile(r"(?:\A|[\s：:，。；,;？?(（])\Z")


def inline_form_values(root: Element) -> None:
    """Rewrite each control under `root` as its value. The captions of unselected choices are hidden."""
    labels_by_id = {label.get("for"): label for label in root.iter("label") if label.get("for")}
    for select in list(root.iter("select")):
        _replace_content(select, _get_selected_text(select))
    unlabelled_choices: dict[Element | None, list[Element]] = defaultdict(list)
    labelled_choices: dict[Element, list[Element]] = defaultdict(list)
    for control in root.iter("input"):
        control_type = control.get("type", "text").strip().lower()
        if control_type in _CHOICE_TYPES:
            label = labels_by_id.get(control.get("id"), next(control.iterancestors("label"), None))
            (unlabelled_choices[control.getparent()] if label is None else labelled_choices[label]).append(control)
        elif control_type not in _NON_TEXT_TYPES:
            control.text = control.get("value", "")
    for label, controls in labelled_choices.items():
        if len(controls) > 1:
            _inline_unlabelled_choices(controls)
        elif not _is_checked(controls[0]):
            label.set("hidden", "")
    for controls in unlabelled_choices.values():
        _inline_unlabelled_choices(controls)


def _get_selected_text(select: Element) -> str:
    """Return the text of the selected options of `select`. A drop-down list defaults to its first option."""
    options = list(select.iter("option"))
    selected_options = [option for option in options if option.get("selected") is not None]
    if select.get("multiple") is None:
        selected_options = selected_options[-1:] or options[:1]
    texts = ((option.get("label") or option.text or "").strip() for option in selected_options)
    return "、".join(text for text in texts if "请选择" not in text)


def _inline_unlabelled_choices(controls: list[Element]) -> None:
    """Remove the captions of unchecked `controls`, or draw each as a box if any caption cannot be determined."""
    captions = [_CAPTION_PATTERN.match(control.tail or "") for control in controls]
    run_starts = [
        controls[0],
        *(control for other, control in pairwise(controls) if control.getprevious() is not other),
    ]
    has_clear_captions = all(_LABEL_END_PATTERN.search(_get_preceding_text(control)[-1:]) for control in run_starts)
    has_clear_captions &= all(
        caption or (_is_checked(control) and (control.tail or "").strip())
        for control, caption in zip(controls, captions, strict=True)
    )
    for control, caption in zip(controls, captions, strict=True):
        if not has_clear_captions:
            control.text = CHECKED_BOX if _is_checked(control) else UNCHECKED_BOX
        elif caption and not _is_checked(control):
            control.tail = (control.tail or "")[caption.end() :]


def _get_preceding_text(element: Element) -> str:
    """Return the text node before `element`."""
    previous, parent = element.getprevious(), element.getparent()
    if previous is not None:
        return previous.tail or ""
    return "" if parent is None else parent.text or ""


def _is_checked(control: Element) -> bool:
    return control.get("checked") is not None


def _replace_content(element: Element, text: str) -> None:
    del element[:]
    element.text = text
