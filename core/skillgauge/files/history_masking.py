"""Masking the episodes of transcripts."""

import json
from collections.abc import Mapping
from typing import Any

from attrs import evolve

from skillgauge.files.masking import Masker, Masks
from skillgauge.files.secret_patterns import has_cue
from skillgauge.kernel.episodes import Episode


class HistoryMasking:
    """Masks episodes.

    A secret that one episode reveals is also masked in the conversation's later ones.
    """

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._masker = Masker(environ)
        self.found: dict[str, Masks] = {}
        """The masks found so far, by conversation."""

    def episode(self, episode: Episode) -> Episode:
        masks = self.found.get(episode.conversation) or Masks()
        texts = (episode.prompt, episode.output, episode.next_prompt)
        record = (*texts, episode.interjections, episode.steps)
        if (masked := self._masker.history(record, masks)) is record or masked == record:
            return episode
        self.found[episode.conversation] = masks
        prompt, output, next_prompt, interjections, steps = masked
        return evolve(
            episode,
            prompt=prompt,
            output=output,
            next_prompt=next_prompt,
            interjections=interjections,
            steps=steps,
        )

    def bookmark(self, bookmark: dict[str, Any]) -> dict[str, Any]:
        """Mask a bookmark, where a plugin's adapter may keep a prompt until its answer comes."""
        might = has_cue(json.dumps(bookmark).encode())
        return self._masker.history(bookmark) if might else bookmark
