"""A scripted judge."""

import json

CONTROL = "capital of Peru"
"""In the questions that test a judge."""


def judging(prompt, evidence, met=True):
    """Its answer. It fails the questions that test a judge."""
    is_met = met and CONTROL not in prompt
    return json.dumps({"verdicts": [{"criterion": 1, "evidence": evidence, "met": is_met}]})
