// The search's switches. Those that a plain search does not need are folded away.

import { button, element, field, options } from "../shared/dom.js";
import { words } from "./words.js";

const MOST_FACETS = 8;
const PAGE_SIZES = ["5", "10", "20", "50"];
export const USUAL_SETTINGS = {
  sort: "",
  mode: "hybrid",
  pageSize: "10",
  recentKey: "",
  halfLifeDays: "7",
  place: "",
  latitudeKey: "lat",
  longitudeKey: "lng",
};

/** The controls edit `settings` in place. */
export function settingControls(settings, keys, onChange, addFilter) {
  function bound(name, tag, properties, ...children) {
    const kind = properties.type === "checkbox" ? "checked" : "value";
    function oninput({ target }) {
      settings[name] = target[kind];
      onChange();
    }
    return element(tag, { ...properties, [kind]: settings[name] ?? "", oninput }, children);
  }
  const select = (name, pairs, properties = {}) => bound(name, "select", properties, options(pairs));
  const check = (name, title = "") =>
    element("label.check", { title }, bound(name, "input", { type: "checkbox" }), words[name]);
  const typed = (name, properties = {}) => field(words[name], bound(name, "input", properties));
  const amount = (name) => typed(name, { type: "number", min: 0, step: "any" });

  const numeric = keys.filter(({ types }) => types.includes("number")).map(({ name }) => name);
  const sorts = numeric.flatMap((key) => [
    [`${key}:asc`, words.ascending(key)],
    [`${key}:desc`, words.descending(key)],
  ]);
  const canBePlaced = numeric.length >= 2;
  if (canBePlaced) sorts.push(["distance:asc", words.nearest]);

  const folded = element(
    "div.folded",
    { hidden: !settings.isUnfolded },
    field(words.mode, select("mode", Object.entries(words.modes))),
    field(
      words.pageSize,
      select(
        "pageSize",
        PAGE_SIZES.map((size) => [size, size]),
      ),
    ),
    numeric.length > 0 && [
      field(words.recentKey, select("recentKey", [["", words.none], ...numeric.map((key) => [key, key])])),
      amount("halfLifeDays"),
    ],
    canBePlaced && [
      typed("place", { placeholder: "37.56, 126.97" }),
      amount("withinKm"),
      amount("halfLifeKm"),
      typed("latitudeKey"),
      typed("longitudeKey"),
    ],
    element("div.inline", {}, check("rerank"), check("dropWeak"), check("nearMisses")),
  );
  const unfold = button(
    words.more,
    () => {
      settings.isUnfolded = folded.hidden;
      folded.hidden = !folded.hidden;
      unfold.ariaExpanded = String(settings.isUnfolded);
    },
    ".quiet.unfold",
  );
  unfold.ariaExpanded = String(!folded.hidden);

  const row = element(
    "div.inline",
    {},
    sorts.length > 0 && select("sort", [["", words.relevance], ...sorts], { ariaLabel: words.sort }),
    keys.length > 0 && button(words.addFilter, addFilter),
    check("listings", words.listingsHelp),
    facetKeys(keys).length > 0 && check("facets"),
    unfold,
  );
  return [row, folded];
}

const facetKeys = (keys) =>
  keys
    .filter(({ types }) => !types.includes("number"))
    .slice(0, MOST_FACETS)
    .map(({ name }) => name);

/** The part of a search's body that the settings decide. */
export function requestOf(settings, keys) {
  return {
    top_k: Number(settings.pageSize),
    mode: settings.mode,
    rerank: Boolean(settings.rerank),
    dynamic_top_k: Boolean(settings.dropWeak),
    listings: Boolean(settings.listings),
    matches_only: !settings.nearMisses,
    sort: settings.sort ? [settings.sort] : [],
    facets: settings.facets ? facetKeys(keys) : [],
    recent: settings.recentKey
      ? { key: settings.recentKey, half_life_days: Number(settings.halfLifeDays || USUAL_SETTINGS.halfLifeDays) }
      : null,
    near: settings.place.trim() || settings.sort === "distance:asc" ? nearOf(settings) : null,
  };
}

function nearOf({ place, withinKm = 0, halfLifeKm = 0, latitudeKey, longitudeKey }) {
  const figures = place
    .trim()
    .split(/[\s,]+/)
    .map(Number);
  if (figures.length !== 2 || !figures.every(Number.isFinite)) throw new Error(words.badPlace);
  const [latitude, longitude] = figures;
  return {
    latitude,
    longitude,
    within_km: Number(withinKm),
    half_life_km: Number(halfLifeKm),
    latitude_key: latitudeKey,
    longitude_key: longitudeKey,
  };
}
