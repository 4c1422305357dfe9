// Runs one of promptfoo's JavaScript assertions on standard input, and prints the verdict.
const fs = require("fs");
const { pathToFileURL } = require("url");

const task = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
const output = fs.readFileSync(0, "utf8");
const NOT_GIVEN = ["test", "provider", "providerResponse", "logProbs", "metadata", "trace"];

function end(passed, points, reason = "") {
  fs.writeSync(1, `\n${JSON.stringify({ passed, points, reason: String(reason).slice(0, 300) })}\n`);
  process.exit(0);
}

const context = new Proxy(task.context, {
  get: (given, key) =>
    NOT_GIVEN.includes(key) ? end(null, null, `it reads context.${key}`) : given[key],
});

function compiles(code) {
  try {
    return Boolean(new Function(code));
  } catch {
    return false;
  }
}

// One line is an expression, which declarations may come before.
function bodyOf(source) {
  if (source.includes("\n")) return source;
  const code = source.trim().replace(/;+\s*$/, "");
  if (!/^(const|let|var)\s/.test(code)) return `return ${code}`;
  for (let at = code.lastIndexOf(";"); at > 0; at = code.lastIndexOf(";", at - 1)) {
    const declarations = code.slice(0, at + 1);
    if (compiles(declarations)) return `${declarations} return ${code.slice(at + 1).trim()}`;
  }
  return code;
}

async function exported() {
  const path = `${process.argv[2]}.${/^\s*(export|import)\s/m.test(task.module) ? "mjs" : "cjs"}`;
  fs.writeFileSync(path, task.module);
  const module = await import(pathToFileURL(path));
  const main = module.default?.default ?? module.default;
  const found = task.function ? (module[task.function] ?? main?.[task.function]) : main;
  if (typeof found !== "function") throw new Error("it exports no such function");
  return found;
}

async function main() {
  const own = task.module === undefined ? null : await exported().catch((e) => end(null, null, e));
  const result = await (own ?? new Function("output", "context", bodyOf(task.body)))(output, context);
  if (typeof result === "boolean") return end(result !== task.negated, +(result !== task.negated));
  if (Number.isFinite(result)) {
    const passed = task.threshold === null ? result > 0 : result >= task.threshold;
    return end(passed !== task.negated, result, `it gave ${result}`);
  }
  const { pass, score, reason } = result ?? {};
  if (typeof pass === "boolean" && Number.isFinite(score) && typeof reason === "string") {
    return end(pass !== task.negated, score, reason);
  }
  end(false, 0, "it gave no boolean, no number, and no {pass, score, reason}");
}

main().catch((error) => end(false, 0, error));
