"""Seeded promptfoo suites, over its assertions, its options and its ways to give variables."""

import csv
import io
import json

import yaml

from agreement.scripted import ANSWERS, PATTERNS, WORDS, criterion

TEMPLATES = {
    "plain": "<{{n}}> Say {{word}} to {{ expectedCity }}, {{unset}} {{count}} times.",
    "filters": "<{{n}}> {{word | upper}} {{word | title}} {{ word | replace('a', '_') | trim }}"
    " {{word | length}} {{ unset | default('none') }} {{ person | dump }} {{rows | dump(2)}}",
    "objects": "<{{n}}> {{person.city}} {{person['age']}} {{person.no.such}} {{person}} {{rows}}"
    " {{rows[0].id}} {{rows.length}} {{numbers | join('+')}} {{numbers | last}} {{flag}} {{ratio}}",
    "logic": "<{{n}}>{% if empty %} some{% endif %}{% if count > 1 and not flag %} many"
    "{% elif word == 'Mango' %} one{% else %} no{% endif %} {{ count * 2 }} {{ word ~ count }}"
    "\n{%- for row in rows %}\n {{loop.index}}={{row.id}}{{ ',' if not loop.last }}{% endfor -%}\n"
    "{% for key, value in person %} {{key}}:{{value}}{% endfor %}{# aside #}"
    "{% set twice = word + word %} {{twice}} {% raw %}{{kept}}{% endraw %}",
    "nested": "<{{n}}> {{greeting}} {{shouted}} {{unknown}}\n",
    "env": "<{{n}}> {{env.ORCHARD}} {{ env['ORCHARD'] | upper }}",
    "half a tag": "<0> Write {{ and go on",
}
PROMPT_FILES = {
    "txt": ("file://ask.txt", "<{{n}}> Spell {{word}}.\r\n---\r\n<{{n}}> Define {{word}}.\n"),
    "bare": ("bare.txt", "<{{n}}> Bare {{word}}.\n"),
    "md": ("file://ask.md", "# <{{n}}>\r\n---\nOn {{word}}.\n"),
    "j2": ("file://ask.j2", "<{{n}}>{% if word %} {{word}}{% endif %}\n"),
    "chat": (
        "file://chat.json",
        '[{"role": "system", "content": "Be {{word}}."}, {"role": "user", "content": "<{{n}}>"}]',
    ),
    "jsonl": ("file://chats.jsonl", '[{"role": "user", "content": "<{{n}}> Line {{word}}"}]\n'),
    "chat in yaml": ("file://chat.yaml", "- role: user\n  content: '<{{n}}> and {{word}}'\n"),
}
SHARED_VARIABLES = {
    "expectedCity": "Mango",
    "person": {"city": "Pear", "age": 7, "2": None},
    "rows": [{"id": 1}, {"id": "b"}],
    "numbers": [1, 2.5],
    "empty": [],
    "greeting": "Dear {{word}}\n",
    "shouted": "{{ word | upper }}!",
    "unknown": "{{ nobody }}",
}
FILLED_IN = ["{{word}}", "{{ word | lower }}", "{{person.city}}", "{{expectedCity}}", "{{count}}"]
SCHEMAS = [
    {"type": "object", "required": ["fruit"]},
    {"type": "object", "properties": {"n": {"type": "integer", "maximum": 2}}},
    {"type": "object", "properties": {"fruit": {"type": "string", "pattern": r"^\p{Ll}+$"}}},
    {"type": "object", "properties": {"ok": {"const": 1}}},
    {"type": "array", "items": {"type": "number"}},
    "{type: object, required: [tags]}",
    "file://schema.json",
]
JAVASCRIPT = [
    "output.length > 10",
    "output.length / 20",
    "!output.includes('{{expectedCity}}')",
    "output.includes(context.vars.expectedCity) || context.vars.count === 2",
    "const o = JSON.parse(output); o.n === 2",
    "const a = ';'; let b = 1; output.length > b;",
    "['a', 'e'].every(w => { return output.includes(w) })",
    "const n = output.split(' ').length;\nreturn {pass: n > 1, score: n / 8, reason: 'words'};",
    "({pass: true})",
    "output.match(/a/)",
    "context.prompt.includes('Say') && context.config?.least !== 3",
    "file://check.js",
    "file://checks.mjs:isShort",
]
PYTHON = [
    "'a' in output",
    "len(output) / 20",
    "context['vars']['expectedCity'] in output",
    "json.loads(output)['n'] == 2",
    "n = len(output.split())\nif n > 9:\n  return 2\n"
    "return {'pass': n > 1, 'score': n / 8, 'reason': ''}",
    "str(len(output) > 5)",
    "output[:3]",
    "math.sqrt(len(output)) > 3",
    "file://check.py",
    "file://check.py:is_short",
]
FILES = {
    "schema.json": '{"type": "object", "required": ["fruit", "ok"]}',
    "word.txt": " Mango\n",
    "words/a.txt": "fig\n",
    "words/b.txt": "Pear",
    "words.json": '["Mango", "fig"]',
    "fruit.json": ANSWERS[9],
    "criterion.txt": "It is SOUND in every way.\n",
    "data.yaml": "fruit: no\nn: 010\n",
    "check.js": "module.exports = async (output, {vars}) => output.length > vars.count ? 0.6 : 0;",
    "checks.mjs": "export function isShort(output) { return output.length < 9; }",
    "check.py": "import re\n\ndef get_assert(output, context):\n"
    "    return {'pass_': bool(re.search('[Mm]', output)), 'score': 0.4, 'reason': 'm'}\n\n"
    "def is_short(output, context):\n    return len(output) < 9\n",
}
_SPANS = ("span-count", "span-duration", "error-spans")
OTHERS = [
    *(
        {"type": t, "value": "a ripe mango"}
        for t in ("bleu", "gleu", "rouge-n", "rouge-l", "rouge-s")
    ),
    *({"type": f"{how}-{form}"} for how in ("is", "contains") for form in ("html", "xml")),
    *({"type": t, "threshold": 9999} for t in ("latency", "cost")),
    *({"type": t} for t in ("is-refusal", "is-sql", "contains-sql", "is-valid-function-call")),
    *({"type": f"is-valid-openai-{t}-call"} for t in ("function", "tools")),
    *({"type": t, "threshold": 2} for t in ("perplexity", "perplexity-score")),
    *({"type": f"trace-{t}", "value": {"pattern": "*", "max": 9}} for t in _SPANS),
    *({"type": f"trajectory:{t}", "value": ["a"]} for t in ("tool-used", "tool-sequence")),
    {"type": "trajectory:step-count", "value": {"max": 3}},
    {"type": "trajectory:tool-args-match", "value": {"name": "a", "args": {}}},
    {"type": "ruby", "value": "true"},
    {"type": "finish-reason", "value": "stop"},
    {"type": "tool-call-f1", "value": ["a"]},
    {"type": "contains", "value": "M", "transform": "output.toUpperCase()"},
    {"type": "is-json", "value": {"type": "string", "format": "email"}},
    {"type": "javascript", "value": "context.providerResponse.cost === 0"},
]
"""What we do not grade. The types that call a service, such as `moderation`, are left out."""
TYPES = """
contains icontains contains-all contains-any icontains-all icontains-any equals starts-with regex
regex is-json contains-json word-count levenshtein javascript python llm-rubric g-eval factuality
model-graded-closedqa model-graded-factuality skill-used assert-set assert-set
"""
SHARE_OF_OTHERS = 0.05
RAW_SCALARS = {"@@yes@@": "yes", "@@1.10@@": "1.10", "@@042@@": "042"}
"""Written without quotes, where YAML 1.1 and 1.2 differ."""


class Suite:
    def __init__(self, random, name, cases):
        self.random, self.files, self.kinds, self.written = random, dict(FILES), {}, {}
        self.files |= {r.removeprefix("file://"): text for r, text in PROMPT_FILES.values()}
        prompts = [{"raw": raw, "label": label} for label, raw in TEMPLATES.items()]
        prompts += [{"id": r, "label": label} for label, (r, _) in PROMPT_FILES.items()]
        self.shared_kinds = set()
        default = self._default_test()
        groups = {source: [] for source in ("inline", "yaml", "json", "jsonl", "csv", "scenario")}
        for number in range(cases):
            source = random.choice([*groups, "inline", "yaml"])
            self.kinds[case := f"{name}-{number}"] = self.now = {
                f"tests: {source}",
                *self.shared_kinds,
            }
            test = self._row(case) if source == "csv" else self._test(case, source)
            groups[source].append(test)
            self.written[case] = json.dumps(test, ensure_ascii=False)
        self.files["tests/more.yaml"] = _yaml(groups["yaml"])
        self.files["more.json"] = _plain(json.dumps(groups["json"]))
        self.files["more.jsonl"] = _plain("\n".join(map(json.dumps, groups["jsonl"])))
        self.files["more.csv"] = _csv(groups["csv"])
        shared = [
            {"vars": {"expectedCity": "fig"}, "assert": [{"type": "not-equals", "value": "yes"}]}
        ]
        scenario = {"config": shared, "tests": groups["scenario"]}
        if random.random() < 0.5:
            self.files["scenario.yaml"], scenario = _yaml([scenario]), "file://scenario.yaml"
        included = [f"file://more.{kind}" for kind in ("json", "jsonl") if groups[kind]]
        self.files["promptfooconfig.yaml"] = _yaml(
            {
                "prompts": prompts,
                "env": {"ORCHARD": "Kent"},
                "providers": ["file://provider.cjs"],
                "defaultTest": default,
                "assertionTemplates": {"ripe": {"type": "icontains", "value": "a"}},
                "tests": [*groups["inline"], "file://tests/*.yaml", *included],
                "scenarios": [
                    scenario,
                    {"config": [{"prompts": ["plain"]}], "tests": ["file://more.csv"]},
                ],
            }
        )

    def _default_test(self):
        random = self.random
        default = {"vars": SHARED_VARIABLES, "options": {"provider": "file://provider.cjs"}}
        if random.random() < 0.7:
            default["assert"] = [{"type": "not-equals", "value": "{{expectedCity}}"}]
            self.shared_kinds.add("defaultTest: assert")
        if random.random() < 0.4:
            default["threshold"] = 0.6
            self.shared_kinds.add("defaultTest: threshold")
        if random.random() < 0.5:
            return default
        self.files["usual.yaml"] = _yaml(default)
        self.shared_kinds.add("defaultTest: file")
        return "file://usual.yaml"

    def _chance(self, share, kind):
        if is_taken := self.random.random() < share:
            self.now.add(kind)
        return is_taken

    def _marker(self):
        return f"{self.random.randrange(len(ANSWERS))}{self.random.choice(['', '!'])}"

    def _test(self, case, source):
        random, label = self.random, self.random.choice([*TEMPLATES, *PROMPT_FILES])
        self.now.add(f"prompt: {label}")
        self.source = source
        assertions = [self._assertion() for _ in range(random.choice([1, 1, 1, 2, 2, 3]))]
        if random.random() < SHARE_OF_OTHERS:
            assertions.append(other := random.choice(OTHERS))
            self.now.add(f"not graded: {other['type']}")
        test = {
            "description": case,
            "prompts": [label],
            "vars": self._variables(),
            "assert": assertions,
        }
        if self._chance(0.3, "threshold"):
            test["threshold"] = random.choice([0, 0.3, 0.5, 0.7, 0.75, 0.8, 1])
        options = {"prefix": "Now {{count}}: ", "suffix": " Thanks.", "disableDefaultAsserts": True}
        options |= {"runSerially": True, "repeat": 2}
        if "chat" in label or label == "jsonl":
            del options["prefix"], options["suffix"]
        options["disableVarExpansion"] = True
        if isinstance(test["vars"]["word"], list) or "*" in test["vars"]["word"]:
            del options["disableVarExpansion"]
        test["options"] = {k: v for k, v in options.items() if self._chance(0.08, f"options: {k}")}
        if source in ("inline", "yaml") and self._chance(0.06, "vars: in a file of their own"):
            name, folder = f"{case}.vars.yml", "tests/" if source == "yaml" else ""
            if "file://" not in str(test["vars"]):
                self.files[folder + name], test["vars"] = _yaml(test["vars"]), name
                test["vars"] = [name] if self._chance(0.5, "vars: a list of files") else name
        return test

    def _variables(self):
        random = self.random
        ways = {
            "list": ["Mango", "fig"],
            "file": "file://word.txt",
            "YAML file": "file://data.yaml",
            "glob": "file://words/*.txt",
            "unquoted": "@@yes@@",
        }
        way = random.choice([*ways, *["text"] * 12])
        self.now.add(f"vars: {way}")
        return {
            "n": self._marker(),
            "word": ways.get(way) or random.choice(WORDS),
            "count": random.choice([1, 2, 42]),
            "flag": random.random() < 0.5,
            "ratio": random.choice([1.0, 0.1, 1e21, 1e-7]),
        }

    def _assertion(self, is_inner=False):
        random = self.random
        kind = random.choice([t for t in TYPES.split() if not (is_inner and t == "assert-set")])
        if self.source == "inline" and self._chance(0.03, "$ref"):
            return {"$ref": "#/assertionTemplates/ripe"}
        self.now.add(kind)
        own = {"type": kind, **self._fields(kind)}
        if (
            kind != "assert-set"
            and not isinstance(own.get("value"), tuple)
            and self._chance(0.35, "not-")
        ):
            own["type"] = f"not-{kind}"
        if self._chance(0.25, "weight"):
            own["weight"] = random.choice([0.1, 0.2, 2, 3, *([0] if kind != "skill-used" else [])])
        if self._chance(0.05, "metric"):
            own["metric"] = "taste"
        return json.loads(json.dumps(own))

    def _fields(self, kind):
        random, pick = self.random, self.random.choice
        match kind:
            case "assert-set":
                inner = [self._assertion(is_inner=True) for _ in range(random.randint(2, 3))]
                if self._chance(0.2, "assert-set: config"):
                    inner.append({"type": "javascript", "value": "context.config?.least === 3"})
                    return {"assert": inner, "config": {"least": 3}}
                return {"assert": inner} | pick([{}, {"threshold": 0.5}, {"threshold": 0.3}])
            case "contains" | "equals" if self._chance(0.1, "normalizeUnicode"):
                return {"value": "café", "normalizeUnicode": pick([True, "NFKD"])}
            case "contains" | "icontains":
                return {"value": pick([*WORDS, *FILLED_IN, 42, "file://word.txt", *RAW_SCALARS])}
            case "contains-all" | "contains-any" | "icontains-all" | "icontains-any":
                listed = random.sample([*WORDS, *FILLED_IN, 2], 2)
                return {
                    "value": pick(
                        [listed, listed, "file://words.json", "a, e", '"hello, world",Bye']
                    )
                }
            case "equals":
                values = [json.loads(ANSWERS[9]), [1, 2, 1], [1, 2, True], "DONE", "{{word}}"]
                values.append("file://fruit.json")
                return {"value": pick([*ANSWERS[:4], *values, *RAW_SCALARS])}
            case "starts-with":
                return {"value": pick(["a", "M", "m", "{", "{{word}}"])}
            case "regex":
                return {"value": pick([*PATTERNS, "^{{expectedCity}}"])}
            case "is-json" | "contains-json":
                return pick([{}, {"value": pick(SCHEMAS)}, {"value": pick(SCHEMAS)}])
            case "word-count":
                return {"value": pick([1, "3", {"min": 2}, {"max": 3}, {"min": 3, "max": 6}])}
            case "levenshtein":
                value = pick(["Mangos", "done", "Straße cafe", "yes, no"])
                return {"value": value} | pick([{}, {"threshold": 1}, {"threshold": 3}])
            case "javascript" | "python":
                more = pick([{}, {}, {"threshold": 0.5}, {"config": {"least": 3}}])
                return {"value": pick(JAVASCRIPT if kind == "javascript" else PYTHON)} | more
            case "g-eval" if random.random() < 0.4:
                return {"value": (criterion(random), criterion(random))} | pick(
                    [{}, {"threshold": 0.5}]
                )
            case "llm-rubric" if self._chance(0.3, "llm-rubric: other values"):
                return {"value": pick(["file://criterion.txt", {"must": criterion(random)}])}
            case "llm-rubric" | "g-eval" if self._chance(0.4, "a judge's threshold"):
                return {"value": criterion(random), "threshold": pick([0, 0.5, 0.9, 1])}
            case "skill-used":
                return {
                    "value": pick(
                        ["greet", ["greet"], {"name": "greet"}, {"name": "greet", "max": 0}]
                    )
                }
        return {"value": criterion(random)}

    def _row(self, case):
        random, pick = self.random, self.random.choice
        cells = [
            *("Mango", "contains: a", "not-icontains:MANGO", "starts-with:{{word}}", "is-json"),
            *('contains-all: "hello, world", Bye', "icontains-any:FIG,pear", r"regex:^\w+$"),
            *("fn:output.length > 5", "javascript: output.length / 20", "python: 'e' in output"),
            *("levenshtein(2):Mangos", "levenshtein:Mangos", "word-count:1", "file://check.js"),
            *(f"grade:{criterion(random)}", "not-equals:yes", "contains-json"),
        ]
        return {
            "__description": case,
            "n": self._marker(),
            "word": pick(WORDS),
            "count": "2",
            "__expected1": pick(cells),
            "__expected2": pick(["", pick(cells)]),
            "__threshold": pick(["", "", "0.5"]),
            "__prefix": pick(["", "First: "]),
            "__suffix": pick(["", " Please."]),
            "__metric": pick(["", "taste"]),
            "__config:__expected1:threshold": "0.5",
            "__metadata:topic": "fruit",
        }


def _plain(text):
    return text.replace("@@", "")


def _yaml(value):
    text = yaml.safe_dump(json.loads(json.dumps(value)), sort_keys=False, width=999)
    for mark, raw in RAW_SCALARS.items():
        text = text.replace(f"'{mark}'", raw)
    return text


def _csv(rows):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]) if rows else ["n"])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
