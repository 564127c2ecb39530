import { registerPageBridge } from "../editors/page-bridge";

registerPageBridge(window);
