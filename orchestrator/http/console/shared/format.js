import { language } from "./language.js";

export const number = (value) => value.toLocaleString(language, { maximumFractionDigits: 6 });

/** For English: "1 reply", "2 replies". */
export const count = (value, noun, plural = `${noun}s`) => `${number(value)} ${value === 1 ? noun : plural}`;

export const percent = (share) => (share === null ? "–" : `${Math.round(share * 100)}%`);

export const dollars = (amount) => `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;

export const duration = (ms) => (ms < 1000 ? `${ms.toFixed(ms < 100 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(2)} s`);

export const moment = (time, timeZone) =>
  new Date(time).toLocaleString(language, {
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
    timeZone,
  });

export const day = (date) =>
  new Date(date).toLocaleDateString(language, { month: "short", day: "numeric", timeZone: "UTC" });
