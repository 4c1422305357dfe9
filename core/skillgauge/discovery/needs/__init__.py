"""Finding what an asset needs, by reading its files. Nothing in them is run.

Needs are declared in:

- Frontmatter: `allowed-tools`, `compatibility`, and `requires.{bins,anyBins,env}` and `os` in
  `metadata` or one key below it.
- Instructions: entries under a heading such as Prerequisites, Requirements or Dependencies.
- PEP 723 blocks, `requirements.txt` and `pyproject.toml`.
- `package.json`: `dependencies`, `engines.node` and `os`.
- A plugin's files: the commands and `${VARIABLES}` of MCP and LSP servers, and hooks' commands.
- `agents/openai.yaml`: the MCP servers in `dependencies.tools`.

They are inferred from:

- Instructions: install commands, shell blocks, imports in code blocks, inline shell,
  `mcp__SERVER__TOOL`, paths into a home folder, and sentences such as "Always respond in Japanese"
  or "Requires a 200k context".
- Python: the shebang, imports, `subprocess` and `os.system` calls, and `os.environ[...]`.
- Shell: the shebang, commands and `${NAME:?}`.
- JavaScript and TypeScript: spawned commands.
"""
