// A copy of a thread, to go on with separately.

import { post } from "../../../console/static/api.js";
import { path } from "../../../console/static/dom.js";
import { threadActions } from "../../../console/static/extensions.js";
import { iconButton, toast } from "../../../console/static/widgets.js";

const ICON = "M12 20v-7L6 7M12 13l6-6M5 11V6h5M19 11V6h-5";

/** @param {ThreadContext} context */
const forkButton = ({ route }) =>
  iconButton("Fork this thread", ICON, async () => {
    const copy = await post(`${route}/fork`);
    location.hash = path`#/chat/${copy.id}`;
    toast("This is your copy of the thread.");
  });

threadActions.add({ name: "fork", order: 10, show: forkButton });
