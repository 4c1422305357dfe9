// Runs suites through Vally's own planner, workspaces and graders, with a scripted agent and judge.
// Usage: node vally_driver.mjs VALLY_INDEX BEHAVIOURS_JSON SUITE...
import { execSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";

const [index, behavioursFile, ...suites] = process.argv.slice(2);
const vally = await import(pathToFileURL(index));
const behaviours = JSON.parse(fs.readFileSync(behavioursFile, "utf8"));

function perform(tool, args, cwd) {
  if (tool === "bash") return execSync(args.command, { cwd, encoding: "utf8" });
  if (tool === "view") return fs.readFileSync(path.join(cwd, args.path), "utf8");
  if (tool === "create") {
    fs.mkdirSync(path.dirname(path.join(cwd, args.path)), { recursive: true });
    fs.writeFileSync(path.join(cwd, args.path), args.file_text);
  }
  return "";
}

const executor = {
  name: "scripted",
  supportsMultiTurn: true,
  supportsEnvVars: true,
  supportsAttachments: true,
  async shutdown() {},
  async execute(stimulus, { workDir }) {
    const events = [];
    let output;
    for (const [turn, content] of (stimulus.turns ?? [stimulus.prompt]).entries()) {
      const add = (type, data) => events.push({ type, data, turn, timestamp: new Date() });
      add("user_message", { content });
      for (const { say, tool, args } of behaviours[/<(\d+)>/.exec(content)[1]]) {
        const id = String(events.length);
        add("turn_start", { turnId: id });
        add("assistant_message", { content: (output = say) });
        if (tool) {
          const call = { toolName: tool, toolCallId: id };
          add("tool_call", { ...call, arguments: args });
          if (tool === "skill") add("skill_activation", { name: args.skill, path: "" });
          add("tool_result", { ...call, success: true, result: perform(tool, args, workDir) });
        }
        add("turn_end", { turnId: id });
      }
    }
    const metadata = { model: "scripted", skillsLoaded: [], executor: "scripted", sessionID: "s" };
    const metrics = vally.computeMetrics(events);
    return { id: stimulus.name, stimulus, events, metrics, output, workDir, metadata };
  },
};

const judge = {
  supportsWorkspaceDelivery: true,
  async judge({ userMessage, tool }) {
    const best = Number(/\(1-(\d+)\)/.exec(tool.description)?.[1] ?? 1);
    const mark = (share) => (best > 1 ? 1 + (best - 1) * share : Math.floor(share));
    const rulings = [...new Set(userMessage.match(/(SOUND|FLAWED) in way \d+/g))];
    const share = rulings.filter((each) => each.startsWith("SOUND")).length / rulings.length;
    const rubric_scores = [...userMessage.matchAll(/(\w+): It is (SOUND)?/g)].map(
      ([, criterion, met]) => ({ criterion, score: mark(met ? 1 : 0), reasoning: "" }),
    );
    const args = { overall_score: mark(share), overall_reasoning: "", rubric_scores };
    return { args, latencyMs: 0, remindersUsed: 0 };
  },
};

const backend = await vally.createDefaultBackendRegistry().get("local").create();
const verdicts = {};
for (const filePath of suites) {
  const { spec } = await vally.loadEvalWithParams(filePath);
  const plan = await vally.planRun({
    variants: [{ name: "main", specs: [{ filePath, spec }] }],
    projectCtx: await vally.ProjectContext.load(path.dirname(filePath)),
    getExecutor: () => executor,
    models: [undefined],
    graderRegistry: vally.createDefaultGraderRegistry(judge),
  });
  if (!plan.items.length) throw new Error(JSON.stringify(plan.diagnostics.filter((d) => d.severity === "error")));
  for (const item of plan.items) {
    const { status, grade } = await vally.runTrialItem(item, backend, {});
    const isGraded = status === "success" && grade.status !== "error";
    verdicts[item.stimulus.name] = isGraded ? vally.resolveGradePass(grade, plan.evals[0].threshold) : null;
  }
}
console.log(JSON.stringify(verdicts));
