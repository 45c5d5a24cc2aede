/** Asks the runtime to keep a `connect` open. A runner is told a request's headers, not its body. */
export const FOLLOW_HEADER = "x-perdure-follow";
