// The places where a feature, or the shell itself, adds to the console.
//
// Each file in `features/NAME/console/` is loaded while that feature is on: after the shell's own,
// and before the first page is drawn. A `symbol` is an icon's name, or its SVG path (see dom.js).

/** Each extension has a `name` of its own, and may have an `order`: the lowest comes first. */
class ExtensionPoint {
  #byName = new Map();

  add(extension) {
    if (this.#byName.has(extension.name)) throw new Error(`"${extension.name}" is added twice.`);
    this.#byName.set(extension.name, extension);
  }

  /** Changes one that the shell has added. */
  override(name, changes) {
    Object.assign(this.#byName.get(name), changes);
  }

  get(name) {
    return this.#byName.get(name);
  }

  get all() {
    return [...this.#byName.values()].sort((a, b) => (a.order ?? 0) - (b.order ?? 0));
  }

  /** What the `show` of each gives. */
  show(context) {
    return this.all.map((extension) => extension.show(context));
  }
}

/**
 * `{label, symbol, show, showOne?, counter?}`: an entry in the navigation. `show` draws #/NAME and
 * `showOne` #/NAME/ID/TAB. Both get `{id, tab, query, me, signal, reload}`, and may be async.
 * With `unlisted: true` it is reached only by its address, as it is for those whom `shownTo(me)`
 * leaves out.
 */
export const pages = new ExtensionPoint();

/**
 * `{label, show?, none?}`: a tab of an agent's page. It holds what `show` gives and then its
 * sections, or `none()` if all give nothing. `show` gets `{agent, route, me, edits, signal,
 * reload, reloadPage}`, and may be async.
 */
export const agentTabs = new ExtensionPoint();

/** `{tab, show}`: a part of the tab of that name. `show` is as for a tab. */
export const agentSections = new ExtensionPoint();

/** `{show({agent, route})}`: a button at the top of an agent's page. */
export const agentActions = new ExtensionPoint();

/** `{show()}`: a button that makes an agent, above the list of them and in a chat that has none. */
export const agentCreators = new ExtensionPoint();

/** `{show({thread, route, me, changed})}`: a button in the bar above a thread. */
export const threadActions = new ExtensionPoint();

/** `{show({threadId, messageId, me})}`: buttons under an agent's answer. */
export const answerActions = new ExtensionPoint();

/** `{matches(toolName)}`: tools whose calls have a nested transcript in the log of their run. */
export const nestingTools = new ExtensionPoint();

/**
 * `{plural, show({need, me, changed})}`: the card in "Needs you" for the items whose
 * `kind` is NAME. It is drawn again when the item has changed.
 */
export const needCards = new ExtensionPoint();

/**
 * `{show(query), filter?}`: figures above the list of runs. `show` is async, and is called again
 * when a filter changes. `filter` is `{name, label, options, period(query)}`. It gives `query` a
 * further key, and the list the `{since, until}` that the figures are about.
 */
export const runSummaries = new ExtensionPoint();

/** `{addressOf(url)}`: the console's own page for a source of an answer, if it has one. */
export const sourceLinks = new ExtensionPoint();
