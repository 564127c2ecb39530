export interface Observable<T> {
  readonly value: T;
  /** Calls `listener` immediately, and after each change until `signal` aborts. */
  subscribe(listener: (value: T) => void, signal?: AbortSignal): void;
}

export class ObservableValue<T> implements Observable<T> {
  private readonly listeners = new Set<(value: T) => void>();

  constructor(public value: T) {}

  set(value: T): void {
    if (value === this.value) return;
    this.value = value;
    for (const listener of [...this.listeners]) listener(this.value);
  }

  subscribe(listener: (value: T) => void, signal?: AbortSignal): void {
    if (signal?.aborted) return;
    this.listeners.add(listener);
    signal?.addEventListener("abort", () => this.listeners.delete(listener));
    listener(this.value);
  }
}

/** Resolves when `observable` equals `expectedValue`, immediately if it already does. */
export function waitForValue<T>(observable: Observable<T>, expectedValue: T): Promise<void> {
  const subscription = new AbortController();
  return new Promise((resolve) =>
    observable.subscribe((value) => value === expectedValue && (subscription.abort(), resolve()), subscription.signal),
  );
}
