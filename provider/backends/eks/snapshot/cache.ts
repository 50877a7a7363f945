/** Caches the answer for each key, and a failure too: a hundred readers must not each repeat a list that was refused. */
export function memoize<T>(load: (key: string) => Promise<T>): (key?: string) => Promise<T> {
  const answers = new Map<string, Promise<T>>();
  return (key = "") => {
    const answer = answers.get(key) ?? load(key);
    answers.set(key, answer);
    return answer;
  };
}

/**
 * Picks an object from a list if listing worked, and otherwise gets it by itself. So a caller who may not list loses
 * only speed, and a list that failed is never taken for an empty one.
 */
export function fromListOrGet<B, T>(
  list: Promise<B>,
  pick: (all: B) => T | Promise<T>,
  get: () => Promise<T>,
): Promise<T> {
  return list.then(pick, get);
}
