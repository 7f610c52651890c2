// Notes where a handler looks in its event and finds nothing, so that a sample can be fitted.
"use strict";

const ITEMS = "*";
/** @type {PropertyKey[]} */
const OF_LISTS = [Symbol.iterator, "0", "every", "filter", "find", "flatMap", "forEach", "length", "map", "reduce", "some"];
/** What promises and loggers look for in any object. */
const OPTIONAL = ["then", "toJSON"];

/** @type {string[][]} */
const missed = [];
/**
 * The event's strings, which the handler may parse, and where each is.
 * @type {Map<string, string[]>}
 */
const texts = new Map();

/**
 * @param {any} value
 * @param {string[]} path
 * @returns {any}
 */
function trace(value, path) {
  if (typeof value === "string") texts.set(value, path);
  if (typeof value !== "object" || value === null) return value;
  for (const key of Object.keys(value)) value[key] = trace(value[key], [...path, key]);
  if (Array.isArray(value)) return value;
  /** @type {(key: string | symbol) => boolean} */
  const has = (key) => {
    if (key in value) return true;
    if (OF_LISTS.includes(key)) missed.push([...path, ITEMS]);
    else if (typeof key === "string" && !OPTIONAL.includes(key) && !(key in String.prototype)) missed.push([...path, key]);
    return false;
  };
  return new Proxy(value, { has: (_, key) => has(key), get: (_, key) => (has(key) ? value[key] : undefined) });
}

function traceParsing() {
  const { parse } = JSON;
  JSON.parse = (text, reviver) => {
    const path = texts.get(text);
    return path ? trace(parse(text, reviver), path) : parse(text, reviver);
  };
}

module.exports = { missed, trace, traceParsing };
