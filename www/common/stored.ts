/** What is stored under a key for this visit, after storing `value` if one is given. A browser may forbid storage. */
export function stored(key: string, value?: string): string | null {
  try {
    if (value !== undefined) sessionStorage.setItem(key, value);
    return sessionStorage.getItem(key);
  } catch {
    return null;
  }
}
