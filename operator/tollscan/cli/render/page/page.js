"use strict";
const all = (selector) => [...document.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const collator = new Intl.Collator("en", { numeric: true });

// The first click puts the worst rank first, or text in alphabetical order. The second reverses that.
function sortBy(header) {
  const table = header.closest("table");
  const rows = [...table.tBodies[0].rows];
  const cell = (row) => row.cells[header.cellIndex];
  const ranked = "rank" in cell(rows[0]).dataset;
  const descending = header.hasAttribute("aria-sort") ? header.getAttribute("aria-sort") === "ascending" : ranked;
  const compare = (a, b) => (ranked ? a.dataset.rank - b.dataset.rank : collator.compare(a.textContent, b.textContent));
  rows.sort((a, b) => compare(cell(a), cell(b)) * (descending ? -1 : 1));
  table.tBodies[0].append(...rows);
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
  if (table.closest("#fleet")) for (const row of rows) document.querySelector("main").append(byId(row.dataset.server));
}

function enableFilters() {
  const servers = all("#fleet tbody tr").map((row) => ({ row, details: byId(row.dataset.server) }));
  const filter = () => {
    const query = byId("search").value.trim();
    const words = query.toLowerCase().split(/\s+/);
    const status = byId("status").value;
    for (const server of servers) {
      server.text ??= server.details.textContent.toLowerCase();
      const matches = (!status || server.row.dataset.status === status) && words.every((word) => server.text.includes(word));
      server.row.hidden = server.details.hidden = !matches;
    }
    const shown = servers.filter((server) => !server.row.hidden).length;
    const terms = [status, query && `“${query}”`].filter(Boolean).join(" and ");
    byId("shown").textContent = terms && `${shown} of ${servers.length} servers match ${terms}.`;
  };
  byId("filters").addEventListener("input", filter);
  byId("filters").hidden = false;
}

function openServer(hash) {
  byId(hash.slice(1))?.setAttribute("open", "");
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("th button")) sortBy(target.parentElement);
  if (target.matches("#fleet a")) openServer(target.hash);
});
addEventListener("beforeprint", () => {
  const closed = all("details:not([open])");
  for (const details of closed) details.open = true;
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
if (byId("fleet")) enableFilters();
if (location.hash) openServer(location.hash);
