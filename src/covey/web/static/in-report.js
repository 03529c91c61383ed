// Added to the report when the page shows it. The report is sandboxed, so it can only send messages.
"use strict";
(() => {
  const tell = (message) => parent.postMessage(message, location.origin);
  for (const button of document.querySelectorAll("[data-control]")) {
    button.disabled = parent === window; // In a tab of its own, it has no form to lead to.
    button.onclick = () => tell({ control: JSON.parse(button.dataset.control) });
  }
  if (parent === window) return;

  const folds = [...document.querySelectorAll("details")];
  const { top, open } = JSON.parse(new URLSearchParams(location.search).get("view")) ?? {};
  if (open) folds.forEach((fold, at) => (fold.open = open[at] === "1"));
  const tellView = () =>
    tell({ view: { top: scrollY, open: folds.map((fold) => Number(fold.open)).join("") } });

  // The charts take up their room only once they are drawn.
  const whenDrawn = () => {
    if (top) scrollTo(0, top);
    tellView();
    addEventListener("scroll", tellView);
    addEventListener("toggle", tellView, true);
  };
  new MutationObserver(whenDrawn).observe(document.body, { attributeFilter: ["data-drawn"] });
})();
