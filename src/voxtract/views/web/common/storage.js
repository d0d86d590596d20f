// What the browser keeps between visits. Where it refuses, values last as long as the page is open.
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

class Store {
  #unsaved = new Map();

  constructor(name) {
    this.name = name;
  }

  // Even naming the storage throws, if the browser's settings forbid it.
  #attempt(action) {
    try {
      return action(window[this.name]);
    } catch {
      return undefined;
    }
  }

  get(key) {
    return parsed(this.#unsaved.get(key) ?? this.#attempt((storage) => storage.getItem(key)));
  }

  // Whether the browser has kept it.
  set(key, value) {
    this.#unsaved.set(key, JSON.stringify(value));
    this.#attempt((storage) => {
      storage.setItem(key, this.#unsaved.get(key));
      this.#unsaved.delete(key);
    });
    return !this.#unsaved.has(key);
  }

  entries(prefix) {
    const keys = new Set([...(this.#attempt(Object.keys) ?? []), ...this.#unsaved.keys()]);
    const own = [...keys].filter((key) => key.startsWith(prefix)).sort();
    return own.map((key) => [key, this.get(key)]).filter(([, value]) => value);
  }
}

export const lasting = new Store("localStorage");
export const ofThisTab = new Store("sessionStorage");

// Chromium gives all pages on disk one storage, so what is of one page alone must name it.
export const pageKey = (what) => `voxtract ${what} ${location.pathname}`;
