// promptfoo's model and judge. A prompt names its answer, and a criterion its ruling.
const answers = require("./answers.json");

function ruling(prompt, label) {
  const met = /SOUND/.test(prompt);
  if (/closedqa/.test(label)) return met ? "Y" : "N";
  const steps = [met ? "SOUND" : "FLAWED"];
  if (label === "g-eval-steps") return JSON.stringify({ steps });
  const score = +met * (/g-eval/.test(label) ? 10 : 1);
  return JSON.stringify({ score, pass: met, reason: "So.", category: met ? "C" : "D" });
}

module.exports = class {
  id = () => "scripted";

  async callApi(prompt, context) {
    if (/SOUND|FLAWED/.test(prompt)) return { output: ruling(prompt, context?.prompt?.label) };
    const [, number, chooses] = /<(\d+)(!?)>/.exec(prompt);
    const skillCalls = chooses ? [{ name: "greet" }] : [];
    return { output: answers[number], cost: 0, finishReason: "stop", metadata: { skillCalls } };
  }
};
