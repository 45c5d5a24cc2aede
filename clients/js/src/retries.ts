import { firstValueFrom, fromEvent, race, timer } from "rxjs";
import { PerdureError } from "./errors.js";

const FIRST_CONTACT_SECONDS = 10; // A wrong address should not take minutes to show.
const UNAVAILABLE = [502, 503, 504];

/** Grows with each failure. The jitter keeps pages from coming back all at once. */
export function pauseMs(failures: number, longestMs: number): number {
  return Math.min(250 * 2 ** failures, longestMs) * (0.5 + Math.random() / 2);
}

/** Decides whether to send a request again. Each request of this package is safe to repeat. */
export class Retries {
  private failures = 0;
  private failingSince?: number;

  constructor(
    private readonly seconds: number,
    private hadContact: boolean,
  ) {}

  reached(): void {
    this.hadContact = true;
  }

  succeeded(): void {
    [this.failures, this.failingSince] = [0, undefined];
  }

  /** Waits until the next attempt is due, or throws. */
  async after(error: unknown, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    this.failingSince ??= Date.now();
    const seconds = this.hadContact ? this.seconds : Math.min(this.seconds, FIRST_CONTACT_SECONDS);
    if (error instanceof PerdureError && !this.mayPass(error)) throw error;
    if (Date.now() - this.failingSince >= seconds * 1000) {
      if (error instanceof PerdureError) throw error;
      const unreachable = new PerdureError("The server cannot be reached.", "unreachable");
      throw Object.assign(unreachable, { cause: error });
    }
    await firstValueFrom(race(timer(pauseMs(this.failures++, 2000)), fromEvent(signal, "abort")));
    signal.throwIfAborted();
  }

  /** A person should hear at once that a new run is over a limit. */
  private mayPass({ status = 0 }: PerdureError): boolean {
    return UNAVAILABLE.includes(status) || (status === 429 && this.hadContact);
  }
}
