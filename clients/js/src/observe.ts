import { from, Observable } from "rxjs";

/** The signal aborts when the subscriber leaves, which a generator alone would not notice. */
export function observe<T>(read: (left: AbortSignal) => AsyncIterable<T>): Observable<T> {
  return new Observable((subscriber) => {
    const leaving = new AbortController();
    subscriber.add(() => leaving.abort());
    return from(read(leaving.signal)).subscribe(subscriber);
  });
}
