// Updates the page's `data-live` parts in place, since a reload would clear the file chooser.
const parts = () => [...document.querySelectorAll("[data-live]")];
let timer;

function schedule() {
  const seconds = document.querySelector("[data-refresh]").dataset.refresh;
  clearTimeout(timer);
  timer = setTimeout(refresh, seconds * 1000);
}

async function refresh() {
  if (document.hidden) return;
  try {
    const response = await fetch(location.pathname);
    // A redirect leads to the sign-in page, so the session has ended.
    if (response.redirected) return;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const part of parts()) {
      const fresh = page.getElementById(part.id);
      if (!fresh) continue;
      Object.assign(part.dataset, fresh.dataset);
      if (fresh.innerHTML !== part.innerHTML) part.replaceChildren(...fresh.childNodes);
    }
  } catch {
    // The server may be restarting, so the next try may succeed.
  }
  schedule();
}

document.addEventListener("visibilitychange", refresh);
schedule();
