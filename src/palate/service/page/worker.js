// A service worker that answers for the page's own files when the network does not.

const CACHE = "palate.page";
const PATIENCE_MILLISECONDS = 3000;

async function answer(request) {
  const cache = await caches.open(CACHE);
  const kept = await cache.match(request, { ignoreSearch: true });
  const signal = kept && AbortSignal.timeout(PATIENCE_MILLISECONDS);
  try {
    const response = await fetch(request.url, { cache: "no-cache", signal });
    if (!response.ok) return kept ?? response;
    await cache.put(request, response.clone());
    return response;
  } catch {
    return kept ?? fetch(request);
  }
}

addEventListener("activate", (event) => event.waitUntil(clients.claim()));
addEventListener("fetch", (event) => {
  const address = event.request.url.split(/[?#]/)[0];
  const { scope } = registration;
  if (address === scope || address.startsWith(`${scope}page/`)) event.respondWith(answer(event.request));
});
