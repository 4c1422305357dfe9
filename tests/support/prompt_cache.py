"""A script's bill by Anthropic's caching rules, at four characters a token."""

import json

from skillgauge.kernel import Usage

LEAST_TOKENS = 1024
MOST_MARKS = 4
LOOKBACK_BLOCKS = 20
RELATIVE_PRICES = {"input_tokens": 1, "cache_write_tokens": 1.25, "cache_read_tokens": 0.1}


class PromptCache:
    """A prefix is written only at a mark, and found only from a mark up to 20 blocks later."""

    def __init__(self):
        self._entries = set()

    def usage(self, body, *, marks_messages=True):
        """Without `marks_messages`, the bill for the same request with only the system marked."""
        blocks = [("tool", each) for each in body.get("tools", ())]
        blocks += (("system", each) for each in body.get("system", ()))
        for message in body["messages"]:
            content = message["content"]
            content = [{"type": "text", "text": content}] if isinstance(content, str) else content
            blocks += ((message["role"], each) for each in content)
        marks, prefixes, sizes = [], [], [0]
        for index, (role, block) in enumerate(blocks):
            if "cache_control" in block and (marks_messages or role == "system"):
                marks.append(index)
            text = json.dumps({k: v for k, v in block.items() if k != "cache_control"})
            prefixes.append(hash((prefixes[-1] if prefixes else 0, role, text)))
            sizes.append(sizes[-1] + len(text) // 4)
        assert len(marks) <= MOST_MARKS
        marks = [mark for mark in marks if sizes[mark + 1] >= LEAST_TOKENS]
        near = (i for mark in marks for i in range(max(0, mark + 1 - LOOKBACK_BLOCKS), mark + 1))
        read = max((sizes[i + 1] for i in near if prefixes[i] in self._entries), default=0)
        written = max((sizes[mark + 1] for mark in marks), default=0) - read
        self._entries.update(prefixes[mark] for mark in marks)
        return Usage(sizes[-1] - read - written, 20, read, written)


def input_ratio(requests):
    """What these requests' input costs, against the same with only the system prompt cached."""

    def cost(**rules):
        cache = PromptCache()
        usage = sum((cache.usage(each.body, **rules) for each in requests), Usage())
        return sum(getattr(usage, name) * price for name, price in RELATIVE_PRICES.items())

    return cost() / cost(marks_messages=False)
