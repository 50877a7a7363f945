let writes = 0;

/** How many writes this process has ended, well or badly. What was read before the last may be out of date. */
export function writeCount(): number {
  return writes;
}

export function countWrite<T>(write: Promise<T>): Promise<T> {
  return write.finally(() => writes++);
}
