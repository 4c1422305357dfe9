"""`review` in a terminal: show a card, and read one key."""

import sys

import click

from skillgauge.cases.review.cards import Action, ReviewCard
from skillgauge.cases.review.drafts import parse_edit
from skillgauge.cases.review.instructions import parse_instruction
from skillgauge.files.terminal import say
from skillgauge.kernel import Excerpt, InputError, Kernel, pick


def decide_by_key(kernel: Kernel, card: ReviewCard, left: int) -> Action | tuple[Action, str]:
    moves: tuple[Action, ...] = ("skip", "undo", "quit")
    actions = {action[0]: action for action in (*card.choices, *moves)}
    decisions = "  ".join(f"[{action[0]}] {meaning}" for action, meaning in card.choices.items())
    others = "  ".join(f"[{move[0]}] {move}" for move in (*moves, "view in full"))
    is_typed = sys.stdin.isatty()
    # A script that gives no keys only asks what is waiting, and is shown no history.
    line = "" if is_typed else sys.stdin.readline()
    if not (is_typed or line):
        return "quit"
    say("")
    pick(kernel.report_sinks, "terminal", "format").write(card, sys.stderr)
    text = card.text
    try:
        while True:
            say(f"{decisions}\n{others}  ({left:,} left)")
            key, _, correction = (click.getchar() if is_typed else line).strip().partition(" ")
            if action := actions.get(key.lower()):
                if is_typed and (card.kind, action) == ("episodes", "no"):
                    question = "What was wrong? (Enter for nothing)"
                    correction = click.prompt(question, "", show_default=False, err=True)
                if action != "edit":
                    return action, correction.strip()
                if not (is_typed and (edited := click.edit(text, extension=".yaml"))):
                    return "skip"
                if _is_valid_edit(kernel, card, text := edited):
                    return "edit", text
            if key.lower() == "v":
                for excerpt in (block for block in card.page if isinstance(block, Excerpt)):
                    say(f"--- {excerpt.title}\n{excerpt.text}")
            if not is_typed:
                line = sys.stdin.readline() or "q"
    except (KeyboardInterrupt, EOFError, click.Abort):
        return "quit"


def _is_valid_edit(kernel: Kernel, card: ReviewCard, text: str) -> bool:
    try:
        (parse_instruction if card.kind == "instructions" else parse_edit)(kernel, text)
    except InputError as error:
        say(f"{error}\nPress e to go on with your text.")
        return False
    return True
