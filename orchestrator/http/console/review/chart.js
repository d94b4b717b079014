// One chart in three bands that share their days, since a share, a count and a cost share no scale.

import { thumbIcon } from "../chat/thumbs.js";
import { element } from "../shared/dom.js";
import { day, dollars, number, percent } from "../shared/format.js";
import { words } from "./words.js";

const BANDS = [
  { name: "share_answered", label: words.share, format: percent, top: 1 },
  { name: "hand_overs", label: words.handOvers, format: number },
  { name: "cost_usd", label: words.cost, format: dollars },
];

export function drawChart(days) {
  const sum = (name) => days.reduce((total, each) => total + each[name], 0);
  const totals = {
    share_answered: [sum("replies") ? sum("answered") / sum("replies") : null, words.ofReplies(sum("replies"))],
    hand_overs: [sum("hand_overs"), words.alerts(sum("alerts"))],
    cost_usd: [sum("cost_usd"), words.inPeriod],
  };
  const dates = new Set([days[0], days[Math.floor(days.length / 2)], days.at(-1)]);
  return element(
    "figure.card.chart",
    { ariaLabel: words.chart },
    BANDS.map((band) => drawBand(band, days, ...totals[band.name])),
    element(
      "div.axis",
      { ariaHidden: "true" },
      [...dates].map(({ date }) => element("span", {}, day(date))),
    ),
    element(
      "footer",
      {},
      element("details", {}, element("summary", {}, words.asTable), table(days)),
      element(
        "div.inline",
        {},
        ["up", "down"].map((thumb) => [thumbIcon(thumb), number(sum(`thumbs_${thumb}`))]),
      ),
    ),
  );
}

function drawBand({ name, label, format, top }, days, total, note) {
  const highest = top ?? Math.max(...days.map((each) => each[name]));
  const columns = days.map((each) => {
    const column = element("span", { title: `${day(each.date)}: ${format(each[name])}` });
    column.style.setProperty("--share", highest && each[name] / highest);
    return column;
  });
  return element(
    `div.band.${name}`,
    {},
    element(
      "div.figure",
      {},
      element("span", {}, label),
      element("strong", {}, format(total)),
      element("small.muted", {}, note),
    ),
    element("div.columns", { ariaHidden: "true" }, element("small.muted", {}, highest > 0 && format(highest)), columns),
  );
}

function table(days) {
  const row = (tag, cells) =>
    element(
      "tr",
      {},
      cells.map((cell) => element(tag, {}, cell)),
    );
  const cells = (each) => [
    day(each.date),
    number(each.replies),
    ...BANDS.map(({ name, format }) => format(each[name])),
  ];
  return element(
    "table",
    {},
    element("thead", {}, row("th", [words.date, words.replies, ...BANDS.map(({ label }) => label)])),
    element(
      "tbody",
      {},
      days.toReversed().map((each) => row("td", cells(each))),
    ),
  );
}
