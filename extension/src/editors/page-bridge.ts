import { registerCanvasBridge } from "./canvas/bridge";
import { registerRichBridge } from "./rich-bridge";

/** Registers the adapters' parts that call an editor's API, and so must run in the page's script context. */
export function registerPageBridge(targetWindow: Window, signal?: AbortSignal): void {
  registerCanvasBridge(targetWindow, signal);
  registerRichBridge(targetWindow, signal);
}
