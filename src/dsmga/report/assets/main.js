// Connects the matrix, the search box and the panel. page.py joins all scripts into one module, this one last.

const byId = (id) => document.getElementById(id);
const model = new Model(await unpack(byId("data").textContent));
const viewport = new Viewport(new Painter(byId("matrix"), model), { onHover: hover, onPick: pick });

function hover(cell, event) {
  const tooltip = byId("tooltip"), frame = byId("matrix").getBoundingClientRect();
  tooltip.hidden = !cell;
  if (!cell) return;
  tooltip.textContent = cellText(model, cell);
  tooltip.style.left = `${Math.max(0, Math.min(event.clientX - frame.left + 14, frame.width - tooltip.offsetWidth))}px`;
  tooltip.style.top = `${event.clientY - frame.top + 18}px`;
}

function pick(cell) {
  if (!cell) return select([], []);
  const { row, column, named } = cell, group = model.commonGroup(row, column);
  if (group !== undefined && !named) selectGroup(group);
  else if (row === column || model.weight(row, column) !== undefined) selectVariable(row);
  else select([], []);
}

function select(card, places) {
  byId("selection").replaceChildren(...card);
  byId("selection").scrollTop = 0;
  byId("groups").querySelector(".selected")?.classList.remove("selected");
  viewport.show(places);
}

function selectGroup(group) {
  select(groupCard(model, group), model.membersOf(group));
  byId("groups").querySelector(`[data-group="${group}"]`)?.classList.add("selected");
}

function selectVariable(variable) {
  select(variableCard(model, variable), [variable]);
}

document.addEventListener("click", (event) => {
  const chosen = event.target.closest("[data-group], [data-variable], [data-nothing]");
  if (!chosen) return;
  if (chosen.closest("svg")) byId("explorer").scrollIntoView();
  const { group, variable } = chosen.dataset;
  if (group) selectGroup(Number(group));
  else if (variable) selectVariable(Number(variable));
  else select([], []);
});

byId("search").addEventListener("input", (event) => {
  const query = event.target.value.trim(), matches = query ? model.search(query) : [];
  byId("groups").hidden = Boolean(query);
  byId("matches").replaceChildren(...(query ? matchList(model, matches) : []));
  if (matches.length === 1) selectVariable(matches[0]);
  else select([], matches);
});
byId("search").addEventListener("keydown", (event) => {
  if (event.key === "Enter") byId("matches").querySelector("button")?.click();
});
byId("zoom-in").addEventListener("click", () => viewport.zoom(2));
byId("zoom-out").addEventListener("click", () => viewport.zoom(0.5));
byId("zoom-fit").addEventListener("click", () => viewport.zoom(0));
requestAnimationFrame(() => (byId("explorer").dataset.ready = ""));
