/** A refusal by the server, or a run's failure. `code` is stable, and `message` is for people. */
export class PerdureError extends Error {
  override name = "PerdureError";

  constructor(
    message: string,
    readonly code?: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

/** A proxy's answer is no problem document. */
export async function refusalOf(response: Response): Promise<PerdureError> {
  const problem = await response.json().catch(() => undefined);
  const message = problem?.detail ?? `The server answered with HTTP ${response.status}.`;
  return new PerdureError(message, problem?.code, response.status);
}
