// Keeps the page's files on the device, so that the shopping list opens with no signal.

/**
 * Browsers allow a service worker only on HTTPS or localhost. Elsewhere their HTTP cache serves,
 * and fetching each file again both renews its time there and picks up an upgrade.
 */
export async function keepFiles() {
  const { serviceWorker } = navigator;
  if (serviceWorker) {
    const controlled = new Promise((resolve) => serviceWorker.addEventListener("controllerchange", resolve));
    const isRegistered = await serviceWorker.register("worker.js").then(Boolean, () => false);
    if (isRegistered && !serviceWorker.controller) await Promise.race([controlled, pause(2000)]);
  }
  const root = new URL(".", location).href;
  const loaded = performance.getEntriesByType("resource").map(({ name }) => name);
  const files = new Set([root, ...loaded.filter((name) => name.startsWith(`${root}page/`))]);
  await Promise.allSettled([...files].map((file) => fetch(file, { cache: "no-cache" }).then((response) => response.blob())));
  document.documentElement.dataset.kept = "";
}

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
