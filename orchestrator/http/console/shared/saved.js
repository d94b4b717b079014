/** A value that outlasts a reload, and goes with the tab. */
export function saved(name, initial) {
  const key = `chaja-${name}`;
  let value = JSON.parse(sessionStorage.getItem(key)) ?? initial;
  return {
    get: () => value,
    set(next) {
      value = next;
      try {
        sessionStorage.setItem(key, JSON.stringify(next));
      } catch {
        // The tab's storage is full. The page goes on from memory.
      }
    },
  };
}
