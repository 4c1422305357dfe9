"""The `mocks` and `env` keys of cases.yaml."""

import pytest
from attrs import evolve

from skillgauge.cases.drafts import as_yaml
from skillgauge.kernel import Case, InputError, Service
from skillgauge.kernel.codec import from_json_value, to_json_value
from skillgauge.store.inputs import case_inputs
from skillgauge_adapters.suites.cases_yaml import CasesYamlReader

SUITE = """\
env: {REPO: a/b, VERSION: 1.10}
mocks:
  commands:
    gh:
      - {args: "pr checks *", sequence: [{stdout: pending, exit: 8}, {stdout: {lint: pass}}]}
      - {args: [run, 1.10], when: [{at: env.REPO, regex: ^a/}], stderr: oops, delay: 0.5}
  mcp:
    tracker:
      get_issue:
        description: Read an issue.
        input_schema: {required: [id]}
        answers: [{input: {id: 7}, result: Slow, until_changed: true}, {error: Not found}]
  http:
    - {method: post, url: "https://api.example.com/v1/*", status: 201, headers: {ETag: 7}}
cases:
  - id: a
    prompt: Merge it.
    env: {REPO: a/c}
    mocks:
      commands: {gh: [{args: "pr merge *", fail: It merged.}]}
      mcp: {tracker: {get_issue: [{input: {id: 8}, play: Be a tracker.}]}}
"""


def read(folder, text):
    (folder / "cases.yaml").write_text(text)
    return CasesYamlReader().read(folder / "cases.yaml", folder)


def test_a_case_adds_to_the_mocks_and_variables_of_its_file_and_goes_first(tmp_path):
    [case] = read(tmp_path, SUITE)

    gh, tracker, api = case.mocks
    assert case.env == {"REPO": "a/c", "VERSION": "1.10"}
    assert [m.when[0].value for m in gh.mocks] == ["pr merge *", "pr checks *", ["run", "1.10"]]
    assert (tracker.mocks[0].brief, tracker.tools[0].description) == (
        "Be a tracker.",
        "Read an issue.",
    )
    assert (api.name, case.blocker, case.extra) == ("api.example.com", None, {})


def test_mocks_survive_a_draft_and_the_store(tmp_path):
    [case] = read(tmp_path, SUITE)

    assert read(tmp_path, as_yaml([case])) == [case]
    assert from_json_value(to_json_value(case), Case) == case


def test_every_array_in_a_tool_s_schema_has_items(tmp_path):
    fields = "{pages: {type: array, items: {type: [array, 'null']}}, type: {type: string}}"
    mocks = f"{{mcp: {{wiki: {{create: {{input_schema: {{properties: {fields}}}}}}}}}}}"

    [case] = read(tmp_path, f"cases: [{{id: a, prompt: Hi, mocks: {mocks}}}]")

    assert case.mocks[0].tools[0].input_schema["properties"] == {
        "pages": {"type": "array", "items": {"type": ["array", "null"], "items": {}}},
        "type": {"type": "string"},
    }


def test_a_saved_draft_keeps_a_web_host_that_only_a_model_plays(tmp_path):
    draft = Case(id="a", prompt="Hi", mocks=(Service("http", "api.example.com"),))

    [[host]] = (case.mocks for case in read(tmp_path, as_yaml([draft])))

    assert (host.name, [bool(mock.brief) for mock in host.mocks]) == ("api.example.com", [True])


def test_mocks_their_files_and_variables_are_part_of_the_key(tmp_path):
    text = "cases: [{id: a, prompt: Hi, mocks: {commands: {gh: [{file: '{input.args.0}.txt'}]}}}]"
    cases = []
    for answer in ("one", "two"):
        (tmp_path / "log.txt").write_text(answer)
        cases += read(tmp_path, text)
    plain = evolve(cases[0], mocks=())
    cases += (plain, evolve(plain, env={"A": "1"}))

    assert len({case_inputs([case])["a"] for case in cases}) == 4


def test_a_folder_of_fixtures_does_not_bring_an_answer_into_the_workspace(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/answer.txt").write_text("secret")
    (tmp_path / "data/input.txt").write_text("open")
    mocks = "{commands: {gh: [{file: data/answer.txt}]}}"

    [case] = read(tmp_path, f"cases: [{{id: a, prompt: Hi, fixtures: [data], mocks: {mocks}}}]")

    assert [file.path for file in case.files] == ["data/input.txt"]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ("mocks: {command: {}}", "is no key of `mocks`"),
        ("mocks: {commands: {gh: [{stdot: x}]}}", "`stdot` is no key of a mock"),
        ("mocks: {commands: {gh: {args: x}}}", "must be a list"),
        ("mocks: {commands: {/bin/gh: []}}", "without a path"),
        ("mocks: {commands: {bash: []}}", "the trial itself runs on"),
        ("mocks: {commands: {gh: [{exit: 256}]}}", "from 0 to 255"),
        ("mocks: {commands: {gh: [{file: none.txt}]}}", "there is no file 'none.txt'"),
        ("mocks: {commands: {gh: [{file: ../x}]}}", "without `..`"),
        ("mocks: {commands: {gh: [{stdout: a, sequence: [{}]}]}}", "takes the place of"),
        ("mocks: {commands: {gh: [{when: [{at: line, regex: '('}]}]}}", "not a valid regular"),
        ("mocks: {commands: {gh: [{until_changed: soon}]}}", "must be true or false"),
        ("mocks: {mcp: {a__b: {t: []}}}", "single _"),
        ("mocks: {mcp: {s: {t: [{input: 7}]}}}", "must be a mapping"),
        ("mocks: {mcp: {s: {t: {input_schema: {required: 1}}}}}", "the schema is invalid"),
        ("mocks: {http: [{body: x}]}", "must start with http"),
        ("mocks: {http: [{url: 'https://*.example.com/'}]}", "no * in the host"),
        ("mocks: {http: [{url: 'http://localhost:80/'}]}", "Start a server there"),
        ("env: {PATH: /x}", "set by the sandbox"),
        ("env: [A]", "must be a mapping"),
    ],
)
def test_a_bad_mock_is_refused_with_its_file_and_line(tmp_path, bad, reason):
    with pytest.raises(InputError) as refusal:
        read(tmp_path, f"cases:\n  - id: a\n    prompt: Hi\n    {bad}\n")

    assert "cases.yaml:4: case 'a': " in str(refusal.value)
    assert reason in str(refusal.value)
