// Finds rows by name or number in the index of row_search.py. Users' text is only ever set as text.
"use strict";
(() => {
  const SHOWN = 40;
  const index = JSON.parse(document.getElementById("row-index").textContent);
  const parts = ["input", "[role=status]", "table", "template"];
  const [input, status, table, badges] = parts.map((part) => document.querySelector(`#search ${part}`));
  const outliers = new Set(index.outliers);
  const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const words = (text) => text.match(/[\p{L}\p{N}]+/gu) ?? [];
  const count = (number) => number.toLocaleString("en");
  let titles;

  // The whole name comes first, then whole words, then the row's number, then parts of words.
  function find(query) {
    titles ??= index.titles.map(plain);
    const sought = words(query);
    const number = Number(query.replace(/^row|[,\s]/g, ""));
    const found = [[], [], [], []];
    index.numbers.forEach((own, at) => {
      const title = titles[at] ?? "";
      const isPart = (sought.length ? sought : [query]).every((word) => title.includes(word));
      if (title === query) found[0].push(at);
      else if (isPart && sought.every((word) => words(title).includes(word))) found[1].push(at);
      else if (own === number) found[2].push(at);
      else if (isPart) found[3].push(at);
    });
    return found.flat();
  }

  function make(tag, className, ...children) {
    const element = Object.assign(document.createElement(tag), { className });
    element.append(...children);
    return element;
  }

  function line(at) {
    const [title, cluster, number] = [index.titles[at], index.clusters[at], count(index.numbers[at])];
    const remarks = [title && `row ${number}`, outliers.has(at) && "outlier"].filter(Boolean);
    const row = make("th", "text", title ?? `Row ${number}`, " ", make("small", "", remarks.join(", ")));
    const link =
      cluster < 0
        ? make("a", "", "Set aside")
        : make("a", "named", badges.content.children[cluster].cloneNode(true), index.names[cluster]);
    link.href = cluster < 0 ? "#appendix" : `#card-${cluster}`;
    const confidence = cluster < 0 ? "" : (index.confidence[at] / 100).toFixed(2);
    return make("tr", "", row, make("td", "text", link), make("td", "", confidence));
  }

  input.oninput = () => {
    const query = plain(input.value).trim();
    const found = query ? find(query) : [];
    const matches = found.length === 1 ? "1 row matches." : `${count(found.length)} rows match.`;
    const cut = found.length > SHOWN ? ` The first ${SHOWN} are shown.` : "";
    status.textContent = found.length ? matches + cut : query && "No row on this page matches.";
    table.tBodies[0].replaceChildren(...found.slice(0, SHOWN).map(line));
    table.hidden = !found.length;
  };
})();
