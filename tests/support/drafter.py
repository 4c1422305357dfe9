"""What a scripted model answers when it is asked to read a skill, or for more tasks."""

import json


def is_reading(prompt):
    return prompt.startswith("Draft a test")


def reading(instructions=(), tasks=(), near_misses=(), needs=(), **more):
    """A task is its prompt, or a whole entry."""
    entries = [each if isinstance(each, dict) else {"prompt": each} for each in tasks]
    answer = {"instructions": list(instructions), "needs": list(needs), "tasks": entries}
    return json.dumps(answer | {"near_misses": list(near_misses)} | more)
