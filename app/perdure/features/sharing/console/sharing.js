// Who may view a thread, or contribute to it.

import { accessEditor } from "../../../console/static/access.js";
import { threadActions } from "../../../console/static/extensions.js";
import { dialog } from "../../../console/static/forms.js";
import { iconButton } from "../../../console/static/widgets.js";

const ICON = "M12 15V4M8 8l4-4 4 4M5 13v7h14v-7";

/** @param {ThreadContext} context */
function shareButton({ thread, route }) {
  const levels = { view: "Can view", contribute: "Can contribute" };
  const open = () => dialog("Share this thread", accessEditor(route, levels));
  return thread.level === "own" && iconButton("Share", ICON, open);
}

threadActions.add({ name: "share", order: 20, show: shareButton });
