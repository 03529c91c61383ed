// Draws every element that has data-chart, at the width that the page gives it.
"use strict";
(() => {
  const specs = JSON.parse(document.getElementById("chart-specs").textContent);
  const boxes = [...document.querySelectorAll("[data-chart]")];
  const drawn = new Map();
  const tip = Object.assign(document.createElement("div"), { className: "tip", hidden: true });
  document.body.append(tip);

  // Vega's own tooltip builds HTML. This one only ever sets text.
  function showTip(handler, event, item, text) {
    tip.hidden = !text;
    if (!text) return;
    tip.textContent = text;
    const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
    const above = event.clientY - tip.offsetHeight - 12;
    tip.style.left = `${Math.max(4, Math.min(event.clientX + 12, room))}px`;
    tip.style.top = `${above > 0 ? above : event.clientY + 16}px`;
  }

  async function draw(box) {
    const width = box.parentElement.clientWidth;
    if (!width || drawn.get(box)?.width === width) return;
    const spec = structuredClone(specs[box.dataset.chart]);
    spec.width = width;
    if (spec.projection) spec.height = Math.min(spec.height, width);
    spec.config.axisYBand.labelLimit = width * 0.55;
    spec.config.legend.labelLimit = width - 80;
    drawn.get(box)?.finalize();
    const options = { mode: "vega-lite", renderer: "svg", actions: false, tooltip: showTip };
    const { view, finalize } = await vegaEmbed(box, spec, options);
    drawn.set(box, { view, finalize, width });
  }

  function addSaveButtons(box) {
    const buttons = Object.assign(document.createElement("div"), { className: "save" });
    for (const format of ["png", "svg"]) {
      const button = buttons.appendChild(document.createElement("button"));
      button.textContent = `Save ${format.toUpperCase()}`;
      button.onclick = async () => {
        const href = await drawn.get(box).view.toImageURL(format, 2);
        const download = `${box.dataset.chart}.${format}`;
        Object.assign(document.createElement("a"), { href, download }).click();
      };
    }
    box.after(buttons);
  }

  // One chart that fails must not keep the others from drawing.
  const drawAll = () => Promise.all(boxes.map((box) => draw(box).catch(console.error)));

  let resizing;
  addEventListener("resize", () => {
    clearTimeout(resizing);
    resizing = setTimeout(drawAll, 200);
  });
  addEventListener("scroll", () => (tip.hidden = true));

  // A box that scrolls sideways cannot keep its headings at the top of the window.
  const fitting = new ResizeObserver((changes) => {
    for (const box of changes.map(({ target }) => target.closest(".scroll"))) {
      const fits = box.firstElementChild.offsetWidth <= box.offsetWidth + 1;
      requestAnimationFrame(() => box.classList.toggle("fits", fits));
    }
  });
  document.querySelectorAll(".scroll, .scroll > table").forEach((each) => fitting.observe(each));

  // Paper cannot be unfolded, so what these sections fold away is opened for it.
  let opened = [];
  addEventListener("beforeprint", () => {
    opened = document.querySelectorAll(":is(#themes, #rules, #appendix) details:not([open])");
    opened.forEach((details) => (details.open = true));
  });
  addEventListener("afterprint", () => opened.forEach((details) => (details.open = false)));

  // In a notebook's frame, a link to "#map" would resolve against the notebook's own address.
  addEventListener("click", (event) => {
    const link = event.target.closest?.('a[href^="#"]');
    if (!link || location.protocol !== "about:") return;
    event.preventDefault();
    document.getElementById(link.getAttribute("href").slice(1))?.scrollIntoView();
  });

  boxes.forEach(addSaveButtons);
  drawAll().then(() => (document.body.dataset.drawn = "yes"));
})();
