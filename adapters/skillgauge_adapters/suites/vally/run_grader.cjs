// Runs one of Vally's `run-command` and `program` graders, and prints the verdict.
const { spawnSync } = require("child_process");
const fs = require("fs");
const path = require("path");

const task = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
// The command may look at the whole workspace, as `git status` does.
fs.rmSync(path.dirname(process.argv[2]), { recursive: true });
for (const name of task.agent_variables) delete process.env[name];

function end(passed, points, reason) {
  fs.writeSync(1, `\n${JSON.stringify({ passed, points, reason: reason.trim().slice(-300) })}\n`);
  process.exit(0);
}

function run({ words: [program, ...args], shell, folder, env, timeout }) {
  const own = task.is_program ? { EVALUATE_WORKSPACE: process.cwd() } : {};
  const options = { cwd: folder, env: { ...process.env, ...env, ...own }, encoding: "utf8", timeout };
  if (!shell) return spawnSync(program, args, options);
  return spawnSync([program, ...args].join(" "), { ...options, shell });
}

// The files that a later grader may read. It sees the workspace as the trial left it.
function watchedFiles() {
  const ends = task.later_paths.map((glob) => glob.replace(/^\.\//, "").split(/\*\*\/|[*?]|\[.*\]|\{.*\}/));
  const isWatched = (name) => ends.some((e) => name.startsWith(e[0]) && name.endsWith(e.at(-1)));
  const names = ends.length ? fs.readdirSync(".", { recursive: true }).filter(isWatched) : [];
  const stats = names.sort().map((name) => [name, fs.lstatSync(name)]);
  return String(stats.filter(([, stat]) => stat.isFile()).map(([name, stat]) => [name, stat.mtimeMs]));
}

function matches(pattern, text) {
  const [, flags, rest] = /^(?:\(\?([ims]+)\))?(.*)$/s.exec(pattern);
  return new RegExp(rest, flags).test(text);
}

function concludeProgram({ status, stdout, stderr }) {
  if (status !== 0) end(false, 0, `exit code ${status}\n${stdout}${stderr}`);
  if (!stdout.trim()) end(true, 1, "");
  let said;
  try {
    said = JSON.parse(stdout);
  } catch {}
  const { name, kind, passed, score, evidence, status: state } = said ?? {};
  const isResult =
    typeof name === "string" && typeof evidence === "string" && typeof passed === "boolean" &&
    ["code", "llm", "human"].includes(kind) && typeof score === "number" && score >= 0 && score <= 1;
  if (!isResult || state === "error") end(null, null, `it printed no result of a grader: ${stdout}`);
  end(passed, score, evidence);
}

function concludeCommand({ status, stdout, stderr }) {
  const [out, err] = [stdout, stderr].map((text) => text.replaceAll("\r\n", "\n"));
  const results = [
    status === task.exit_code,
    ...task.stdout_contains.map((text) => out.includes(text)),
    ...task.stderr_contains.map((text) => err.includes(text)),
    ...task.stdout_matches.map((pattern) => matches(pattern, out)),
    ...task.stdout_not_matches.map((pattern) => !matches(pattern, out)),
  ];
  const met = results.filter(Boolean).length;
  end(met === results.length, met / results.length, `${out}${err}\nexit code ${status}`);
}

// Vally's graders share one workspace, so the earlier commands are run again first.
task.steps.slice(0, -1).forEach(run);
const before = watchedFiles();
const ran = run(task.steps.at(-1));
if (ran.error || ran.signal) end(null, null, `it did not run to its end: ${ran.error ?? ran.signal}`);
if (ran.status === 127 && task.exit_code !== 127 && /: (command )?not found$/m.test(ran.stderr)) {
  const [, program] = /([^\s:]+): (?:command )?not found$/m.exec(ran.stderr);
  if (!program.includes("/")) end(null, null, `${program} is not installed in the sandbox`);
}
if (watchedFiles() !== before) end(null, null, "it changes a file that a later grader reads");
(task.is_program ? concludeProgram : concludeCommand)(ran);
