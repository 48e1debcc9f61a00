// Progressive enhancement: every page works without this script. It adds copy
// buttons, local timestamps, a theme switch and polling for live updates.

const INITIAL_POLL_INTERVAL_MS = 1000;
const MAX_POLL_INTERVAL_MS = 15000;
const POLL_BACKOFF_FACTOR = 1.5;
const COPY_FEEDBACK_DURATION_MS = 2000;
const RESUBMIT_DELAY_MS = 5000;
const THEME_STORAGE_KEY = "theme";

const rootElement = document.documentElement;
const localTimeFormat = new Intl.DateTimeFormat(undefined, {
  dateStyle: "medium",
  timeStyle: "long",
});

function restoreTheme() {
  try {
    rootElement.dataset.theme = localStorage.getItem(THEME_STORAGE_KEY) ?? "";
  } catch {
    // An iframe may be denied localStorage. The system color scheme applies.
  }
}

function isDarkTheme() {
  if (rootElement.dataset.theme) {
    return rootElement.dataset.theme === "dark";
  }
  return matchMedia("(prefers-color-scheme: dark)").matches;
}

function toggleTheme() {
  const theme = isDarkTheme() ? "light" : "dark";
  rootElement.dataset.theme = theme;
  try {
    localStorage.setItem(THEME_STORAGE_KEY, theme);
  } catch {
    // Without localStorage, the theme applies to the current page only.
  }
}

/**
 * Writes `message` to the ARIA live region, which screen readers announce.
 * @param {string} message
 */
function announceStatus(message) {
  const liveRegion = document.getElementById("announcer");
  if (liveRegion && liveRegion.textContent !== message) {
    liveRegion.textContent = message;
  }
}

/**
 * Formats each `<time>` in `container` in the browser's locale and time zone.
 * @param {ParentNode} container
 */
function localizeTimestamps(container) {
  for (const element of container.querySelectorAll("time")) {
    element.title = element.dateTime;
    element.textContent = localTimeFormat.format(new Date(element.dateTime));
  }
}

/**
 * Copies the text of the `<code>` element next to `button` to the clipboard.
 * @param {Element} button
 */
async function copyCode(button) {
  const codeElement = button.parentElement?.querySelector("code");
  if (!codeElement) {
    return;
  }
  try {
    await navigator.clipboard.writeText(codeElement.textContent);
    button.textContent = "Copied";
  } catch {
    // The Clipboard API is unavailable over plain HTTP and in most iframes.
    getSelection()?.selectAllChildren(codeElement);
    button.textContent = "Selected";
  }
  announceStatus(button.textContent);
  setTimeout(() => {
    button.textContent = "Copy";
  }, COPY_FEEDBACK_DURATION_MS);
}

/** @param {number} durationMs */
function sleep(durationMs) {
  return new Promise((resolve) => setTimeout(resolve, durationMs));
}

/**
 * Fetches the current page again and returns its `#live` element. Returns null
 * if the request fails or the response has no such element.
 */
async function fetchLiveSection() {
  try {
    const response = await fetch(location.href);
    const html = await response.text();
    const parsedPage = new DOMParser().parseFromString(html, "text/html");
    return parsedPage.getElementById("live");
  } catch {
    return null;
  }
}

/**
 * Refreshes `#live` for as long as it has the `data-changing` attribute. The
 * interval backs off exponentially while the content is unchanged.
 */
async function pollLiveSection() {
  let intervalMs = INITIAL_POLL_INTERVAL_MS;
  let previousHtml = "";
  while (document.querySelector("#live[data-changing]")) {
    await sleep(intervalMs);
    if (document.hidden) {
      continue;
    }

    const section = await fetchLiveSection();
    if (!section || section.outerHTML === previousHtml) {
      intervalMs = Math.min(
        intervalMs * POLL_BACKOFF_FACTOR,
        MAX_POLL_INTERVAL_MS,
      );
      continue;
    }

    intervalMs = INITIAL_POLL_INTERVAL_MS;
    previousHtml = section.outerHTML;
    localizeTimestamps(section);
    document.getElementById("live")?.replaceWith(section);
    announceStatus(section.querySelector("[data-announce]")?.textContent ?? "");
  }
}

/** @param {MouseEvent} event */
function handleClick({ target }) {
  if (!(target instanceof Element)) {
    return;
  }
  if (target.matches("[data-copy]")) {
    void copyCode(target);
  }
  if (target.matches("[data-theme-switch]")) {
    toggleTheme();
  }
}

/**
 * Cancels a repeated submission of a POST form within `RESUBMIT_DELAY_MS`, such
 * as one caused by a double click.
 * @param {SubmitEvent} event
 */
function preventDuplicateSubmit(event) {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") {
    return;
  }
  if (form.ariaBusy === "true") {
    event.preventDefault();
  }
  form.ariaBusy = "true";
  setTimeout(() => {
    form.ariaBusy = null;
  }, RESUBMIT_DELAY_MS);
}

/**
 * Submits the sign-in form automatically inside an iframe. The form exists so
 * that a link preview cannot consume the single-use link. Only origins in
 * `HOOKYARD_FRAME_ANCESTORS` can embed the portal, so no preview runs this.
 */
function submitSignInFormIfEmbedded() {
  const form = document.querySelector("form[data-submit-in-frame]");
  const isEmbedded = window.top !== window;
  if (form instanceof HTMLFormElement && isEmbedded) {
    form.requestSubmit();
  }
}

// Runs before the first paint, to avoid a flash of the wrong theme.
restoreTheme();

document.addEventListener("click", handleClick);
document.addEventListener("submit", preventDuplicateSubmit);
document.addEventListener("DOMContentLoaded", () => {
  localizeTimestamps(document);
  void pollLiveSection();
  submitSignInFormIfEmbedded();
});
