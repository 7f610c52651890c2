// Runs a JavaScript or TypeScript handler as Lambda's runtime does.
"use strict";

const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { Writable } = require("node:stream");
const { pathToFileURL } = require("node:url");
/** @type {any} */
const Module = require("node:module");
const { inLayers } = require("./layers.cjs");
const reads = require("./reads.cjs");

/**
 * @typedef {[file: string, name: string]} Entry
 * @typedef {object} Spec
 * @property {Entry | null} ready What Lambda would load from the code folder as it is.
 * @property {Entry | null} source What the handler is built from.
 * @property {Entry | null} built What `sam build` made.
 * @property {string[] | null} external What the bundler leaves out, if there is a bundler.
 * @property {string[]} layers
 */

/** @type {Spec} */
const spec = JSON.parse(process.argv[2]);
const TRACES_READS = "NINEFOLD_PROBE_TRACE_READS" in process.env;
const STREAMS = Symbol("streams its response");
// The handler may wrap this, as tracing libraries do.
const { request } = http;

/**
 * @param {string} route
 * @param {string} [body]
 * @param {Record<string, string>} [headers]
 * @returns {Promise<{headers: http.IncomingHttpHeaders, body: string}>}
 */
function callApi(route, body, headers) {
  const url = `http://${process.env.AWS_LAMBDA_RUNTIME_API}/2018-06-01/runtime/${route}`;
  const options = { method: body === undefined ? "GET" : "POST", headers, agent: false };
  return new Promise((resolve, reject) => {
    const sent = request(url, options, async (response) => {
      resolve({ headers: response.headers, body: Buffer.concat(await response.toArray()).toString() });
    });
    sent.on("error", reject).end(body);
  });
}

/**
 * @param {string} route
 * @param {any} error
 * @param {{name?: string, isFatal?: boolean}} [how]
 */
function report(route, error, { name, isFatal } = {}) {
  console.error(error);
  const errorType = name ?? (error instanceof Error ? error.name : typeof error);
  const body = JSON.stringify({ errorType, errorMessage: String(error?.message ?? error) });
  return callApi(route, body, isFatal ? { "Lambda-Runtime-Function-Error-Type": "Runtime.Fatal" } : {});
}

function resolveInLayers() {
  const resolve = Module["_resolveFilename"];
  /** @type {(wanted: string, ...rest: unknown[]) => string} */
  Module["_resolveFilename"] = (wanted, ...rest) => {
    const found = inLayers(spec.layers, wanted).find((file) => Module["_findPath"](file, [], false));
    return resolve.call(Module, found ?? wanted, ...rest);
  };
}

/**
 * Bundles the source with the project's own esbuild, if it has one.
 * @param {Entry} source
 * @returns {Promise<Entry | undefined>}
 */
async function bundle([file, name]) {
  const fromProject = Module.createRequire(file);
  let esbuild;
  try {
    esbuild = fromProject("esbuild");
  } catch {
    return undefined;
  }
  // The bundle is in the probe's folder, and what it leaves out must resolve as from the source.
  Object.assign(globalThis, { require: fromProject, __filename: file, __dirname: path.dirname(file) });
  const outfile = path.join(__dirname, "bundle.mjs");
  const folders = Module["_nodeModulePaths"](path.dirname(file));
  process.env.NODE_PATH = [...folders, process.env.NODE_PATH].join(path.delimiter);
  if (!fs.existsSync(outfile)) {
    await esbuild.build({
      entryPoints: [file],
      outfile,
      bundle: true,
      platform: "node",
      format: "esm",
      keepNames: true,
      nodePaths: process.env.NODE_PATH.split(path.delimiter),
      external: ["/opt/*", "aws-sdk", "@aws-sdk/*", ...(spec.external ?? [])],
      logLevel: "silent",
    });
    await esbuild.stop?.();
  }
  return [outfile, name];
}

/** @returns {Promise<Entry>} */
async function chooseEntry() {
  const { ready, source, built } = spec;
  const isPlain = source && /\.[cm]?js$/.test(source[0]);
  const bundled = !ready && source && (spec.external || !isPlain) ? await bundle(source) : undefined;
  const runsAsItIs = isPlain || /** @type {any} */ (process.features).typescript;
  const entry = ready ?? bundled ?? built ?? (runsAsItIs ? source : null);
  if (!entry) throw new Error("the handler is TypeScript; install esbuild in the project, or build it");
  return entry;
}

/**
 * @param {Entry} entry
 * @returns {Promise<any>}
 */
async function load([file, name]) {
  const imported = () => {
    if (spec.layers.length > 0 || process.env.NODE_PATH) {
      Module.register?.("./resolve.mjs", pathToFileURL(__filename), { data: spec.layers });
    }
    return import(pathToFileURL(file).href);
  };
  const module = isModule(file) ? await imported() : require(file);
  const find = (/** @type {any} */ from) => name.split(".").reduce((it, key) => it?.[key], from);
  const handler = find(module) ?? find(module.default);
  if (typeof handler !== "function") throw new Error(`${file} exports no function named ${name}`);
  return handler;
}

/**
 * @param {string} file
 * @returns {boolean}
 */
function isModule(file) {
  if (!file.endsWith(".js")) return !file.endsWith(".cjs");
  for (let folder = path.dirname(file); folder !== path.dirname(folder); folder = path.dirname(folder)) {
    const manifest = path.join(folder, "package.json");
    if (fs.existsSync(manifest)) return require(manifest).type === "module";
  }
  return false;
}

/**
 * Settles as the handler does: by its promise, by its context, or by its callback and an idle event loop.
 * @param {any} handler
 * @param {unknown} event
 * @param {http.IncomingHttpHeaders} headers
 * @returns {Promise<unknown>}
 */
function invoke(handler, event, headers) {
  return new Promise((resolve, reject) => {
    /** @type {(error?: unknown, result?: unknown) => void} */
    const done = (error, result) => (error === undefined || error === null ? resolve(result) : reject(error));
    const context = {
      awsRequestId: headers["lambda-runtime-aws-request-id"],
      invokedFunctionArn: headers["lambda-runtime-invoked-function-arn"],
      functionName: process.env.AWS_LAMBDA_FUNCTION_NAME,
      functionVersion: process.env.AWS_LAMBDA_FUNCTION_VERSION,
      memoryLimitInMB: process.env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE,
      logGroupName: process.env.AWS_LAMBDA_LOG_GROUP_NAME,
      logStreamName: process.env.AWS_LAMBDA_LOG_STREAM_NAME,
      callbackWaitsForEmptyEventLoop: true,
      getRemainingTimeInMillis: () => Number(headers["lambda-runtime-deadline-ms"]) - Date.now(),
      done,
      succeed: resolve,
      fail: reject,
    };
    onIdle = () => resolve(null);
    /** @type {typeof done} */
    const callback = (error, result) => {
      if (!context.callbackWaitsForEmptyEventLoop || (error !== undefined && error !== null)) done(error, result);
      onIdle = () => resolve(result);
    };
    const discard = () =>
      Object.assign(new Writable({ write: (_chunk, _encoding, next) => next() }), { setContentType() {} });
    const returned = handler[STREAMS] ? handler(event, discard(), context) : handler(event, context, callback);
    if (typeof returned?.then === "function") returned.then(resolve, reject);
  });
}

/** @type {typeof invoke} */
async function invokeTraced(handler, event, headers) {
  try {
    return await invoke(handler, reads.trace(event, []), headers);
  } finally {
    await callApi("missed", JSON.stringify(reads.missed.splice(0)));
  }
}

let onIdle = () => {};
let errorRoute = "init/error";

async function main() {
  process.on("beforeExit", () => onIdle());
  process.on("uncaughtException", (error) => report(errorRoute, error, { isFatal: true }));
  process.on("unhandledRejection", (error) => {
    report(errorRoute, error, { name: "Runtime.UnhandledPromiseRejection", isFatal: true });
  });
  /** @type {any} */ (globalThis).awslambda = {
    streamifyResponse: (/** @type {object} */ handler) => Object.assign(handler, { [STREAMS]: true }),
    HttpResponseStream: { from: (/** @type {Writable} */ stream) => stream },
  };
  if (TRACES_READS) reads.traceParsing();
  resolveInLayers();
  let handler;
  try {
    handler = await load(await chooseEntry());
  } catch (error) {
    const isMissing = String(/** @type {any} */ (error)?.code).endsWith("MODULE_NOT_FOUND");
    return report(errorRoute, error, { name: isMissing ? "Runtime.ImportModuleError" : undefined });
  }
  for (;;) {
    const { headers, body } = await callApi("invocation/next");
    const route = `invocation/${headers["lambda-runtime-aws-request-id"]}`;
    errorRoute = `${route}/error`;
    process.env["_X_AMZN_TRACE_ID"] = String(headers["lambda-runtime-trace-id"]);
    try {
      const result = await (TRACES_READS ? invokeTraced : invoke)(handler, JSON.parse(body), headers);
      await callApi(`${route}/response`, JSON.stringify(result) ?? "null");
    } catch (error) {
      await report(errorRoute, error);
    }
  }
}

main();
