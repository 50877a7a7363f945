/** Asks each question once, and keeps a failure too: a hundred readers must not each repeat a list that was refused. */
export function once<T>(fetchIt: (key: string) => Promise<T>): (key?: string) => Promise<T> {
  const answers = new Map<string, Promise<T>>();
  return (key = "") => {
    const answer = answers.get(key) ?? fetchIt(key);
    answers.set(key, answer);
    return answer;
  };
}

/**
 * Answers from a bulk read if that worked, and otherwise asks for the one thing. So a caller who may not list loses
 * only speed, and a list that failed is never taken for an empty one.
 */
export function fromBulk<B, T>(bulk: Promise<B>, pick: (all: B) => T | Promise<T>, ask: () => Promise<T>): Promise<T> {
  return bulk.then(pick, ask);
}
