// Mocha runs one test at a time. This lets tests that mostly wait do so side by side.

const running = new Set<Promise<unknown>>();

/**
 * A test that starts when its `describe` does, and is reported in its turn. It must share nothing that another test or
 * a hook of that `describe` changes.
 */
export function itAlongside(title: string, test: () => Promise<unknown>) {
  let outcome: Promise<unknown>;
  before(() => {
    outcome = test();
    const ended = outcome.catch(() => undefined).finally(() => running.delete(ended));
    running.add(ended);
  });
  it(title, () => outcome);
  // With --grep it may have started though it is not reported.
  after(alongsideTestsEnded);
}

/** Waits until those tests have ended, whether they pass or fail. */
export async function alongsideTestsEnded() {
  await Promise.all(running);
}
