"use strict";
// Every name reaches the page as a text node, never as markup.
const { summary, nodes: packed } = JSON.parse(document.getElementById("data").textContent);
const PAGE = 50;
const state = { policy: 0, column: null, descending: false, page: 0 };
const find = (selector) => document.querySelector(selector);

function element(tag, attributes, ...children) {
  const isDrawn = ["svg", "rect", "line"].includes(tag);
  const made = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const number = (value, digits = 0) => value.toLocaleString("en", { maximumFractionDigits: digits });
const gibibytes = (bytes) => `${(bytes / 2 ** 30).toFixed(2)}Gi`;
const cores = (millicores) => `${number(millicores / 1000, 2)} CPU`;
const money = (amount) => `${number(amount)} ${summary.currency}`.trim();
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

function range(worst, best, spell) {
  const signed = (amount) => (amount > 0 ? "+" : "") + spell(amount);
  return worst === best ? signed(worst) : `${signed(worst)} to ${signed(best)}`;
}

const change = (trial, key, spell) => range(trial.change[key], trial.changeAtBest[key], spell);

// Zero is in the middle. What is certain is solid, and the rest of a range is grey.
function changeBar(trial, key, reach, label) {
  const x = (amount) => 50 + (50 * amount) / reach;
  const slice = (style, from, to) =>
    element("rect", { class: style, x: `${x(from)}%`, width: `${x(to) - x(from)}%`, height: "100%" });
  const [worst, best] = [trial.change[key], trial.changeAtBest[key]];
  return element("svg", { class: "bar", role: "img", "aria-label": label },
    slice("maybe", worst, best), slice("gain", 0, Math.max(worst, 0)), slice("loss", Math.min(best, 0), 0),
    element("line", { x1: "50%", x2: "50%", y2: "100%" }));
}

function obstacles(trial) {
  if (trial.selectedNodes === 0) return "selects no node";
  const refused = trial.refusedNodes ? [`may be refused on ${count(trial.refusedNodes, "node")}`] : [];
  if (trial.rejectedPods === undefined) return ["pods unknown", ...refused].join("; ");
  return [trial.rejectedPods ? `up to ${count(trial.rejectedPods, "pod")} would not fit` : "all pods fit", ...refused].join("; ");
}

function drawWhatIf() {
  const total = summary.total.whatIf[state.policy];
  const worth = "currency" in summary ? `, worth ${range(total.monthlyValue, total.monthlyValueAtBest, money)} a month` : "";
  find("#outcome").replaceChildren("Under ", element("b", {}, total.policy), ", pods get ",
    element("b", {}, change(total, "memoryBytes", gibibytes)), " and ", element("b", {}, change(total, "cpuMillis", cores)),
    `${worth}.`, element("small", {}, obstacles(total)));
  const trials = summary.pools.map((pool) => pool.whatIf[state.policy]);
  const resources = [["memoryBytes", gibibytes], ["cpuMillis", cores]].map(([key, spell]) => (
    { key, spell, reach: trials.reduce((most, t) => Math.max(most, -t.change[key], t.changeAtBest[key]), 1) }));
  find("#what-if tbody").replaceChildren(...trials.map((trial, i) => element("tr", {},
    element("th", { scope: "row" }, summary.pools[i].name, element("small", {}, obstacles(trial))),
    ...resources.map(({ key, spell, reach }) => {
      const label = change(trial, key, spell);
      return element("td", {}, changeBar(trial, key, reach, label), element("small", {}, element("b", {}, label)));
    }))));
}

const nodes = packed.map(([name, pool, formula, cpu, memory, used, source, findings, trials]) => (
  { name, pool, formula, cpu, memory, used, source, findings, trials, words: `${name} ${pool} ${formula} ${findings}`.toLowerCase() }));
const trialOf = (node) => {
  const [worst, best, rejected, pods] = node.trials[state.policy];
  return { worst, best, rejected, pods };
};
const noted = (text, note) => [text, element("small", {}, note)];
const columns = [
  { title: "Node", key: (n) => n.name },
  { title: "Pool", key: (n) => n.pool },
  { title: "Formula", key: (n) => n.formula },
  { title: "CPU held", key: (n) => n.cpu, show: (n) => [`${n.cpu}m`] },
  { title: "Memory held", key: (n) => n.memory, show: (n) => [gibibytes(n.memory)] },
  { title: "Daemons' memory", key: (n) => n.used ?? -1, show: (n) => (n.used === null ? ["-"] : noted(gibibytes(n.used), n.source)) },
  { title: "What if: memory", key: (n) => trialOf(n).worst, show: (n) => [range(trialOf(n).worst, trialOf(n).best, gibibytes)] },
  { title: "What if: pods not fitting", key: (n) => trialOf(n).rejected, show: (n) => noted(`${trialOf(n).rejected || "-"}`, trialOf(n).pods) },
  { title: "Findings", key: (n) => n.findings },
];
const collator = new Intl.Collator("en", { numeric: true });

// Only one page of rows is ever in the document, which is what keeps thousands of nodes quick.
function drawNodes() {
  const words = find("#filter").value.toLowerCase().split(" ");
  const shown = nodes.filter((node) => words.every((word) => node.words.includes(word)));
  if (state.column) {
    const { key, show } = state.column;
    const order = show ? (a, b) => key(a) - key(b) : (a, b) => collator.compare(key(a), key(b));
    shown.sort(state.descending ? (a, b) => order(b, a) : order);
  }
  const last = Math.max(Math.ceil(shown.length / PAGE) - 1, 0);
  state.page = Math.min(Math.max(state.page, 0), last);
  const first = state.page * PAGE;
  const page = shown.slice(first, first + PAGE);
  find("#nodes tbody").replaceChildren(...page.map((node) => element("tr", {}, ...columns.map(({ key, show }) =>
    (show ? element("td", { class: "number" }, ...show(node)) : element("td", {}, key(node)))))));
  find("#count").textContent =
    page.length ? `${number(first + 1)} to ${number(first + page.length)} of ${count(shown.length, "node")}` : "No node matches";
  find("#previous").setAttribute("aria-disabled", state.page === 0);
  find("#next").setAttribute("aria-disabled", state.page === last);
  for (const column of columns) {
    const direction = state.descending ? "descending" : "ascending";
    column.heading.setAttribute("aria-sort", column === state.column ? direction : "none");
  }
}

function on(target, event, changes) {
  target.addEventListener(event, () => {
    Object.assign(state, changes());
    drawWhatIf();
    drawNodes();
  });
  return target;
}

summary.total.whatIf.forEach((trial, policy) => {
  const radio = on(element("input", { type: "radio", name: "policy" }), "change", () => ({ policy }));
  radio.checked = policy === state.policy;
  find("#policies").append(element("label", {}, radio, trial.policy));
});
for (const column of columns) {
  const button = on(element("button", {}, column.title), "click", () => (
    { column, descending: column === state.column ? !state.descending : Boolean(column.show), page: 0 }));
  column.heading = element("th", { scope: "col", class: column.show ? "number" : "" }, button);
  find("#nodes thead tr").append(column.heading);
}
on(find("#filter"), "input", () => ({ page: 0 }));
on(find("#previous"), "click", () => ({ page: state.page - 1 }));
on(find("#next"), "click", () => ({ page: state.page + 1 }));
drawWhatIf();
drawNodes();
for (const section of document.querySelectorAll(".scripted")) section.hidden = false;
