"""Phase 1's part in `grades export`, `sweep --recorded` and `evidence`."""

from pathlib import Path

import msgspec
from attrs import evolve

from skillgauge.files.canonical import canonical
from skillgauge.kernel import Case, Episode, Grade, InputError
from skillgauge.kernel.evidence import AuditScope, Examination, Exhibit
from skillgauge.production.grade_schema import wanted_relevance
from skillgauge_adapters.phase1.audit_criteria import Phase1Examination
from skillgauge_adapters.phase1.dossiers import DossierError, Dossiers
from skillgauge_adapters.phase1.prompts import Critique, Relevance, read_answer
from skillgauge_adapters.phase1.records import ProductRecord, attributable_block, record_of
from skillgauge_adapters.phase1.settings import DOSSIER_VARIABLE, read_settings
from skillgauge_graders.phase1.corpus import Expected, Post, make_case
from skillgauge_graders.phase1.gates import Dossier, Draft, Status, assemble


class Phase1Product:
    def __init__(self, corpus: Path, dossier_root: Path | None) -> None:
        self._corpus = corpus
        self._settings = read_settings(corpus)
        self._repository = self._settings.repository(corpus, dossier_root)
        if not self._repository.is_dir():
            raise InputError(
                f"The dossiers' repository {self._repository} does not exist. Name it with "
                f"--dossier-root, {DOSSIER_VARIABLE}, or `dossier_root` in the manifest."
            )
        self._dossiers = Dossiers(self._repository)

    def examination(self, scope: AuditScope) -> Examination:
        if dirt := self._dossiers.dirt():
            raise InputError(
                f"Evidence vouches for pinned dossiers, but in {self._repository} {dirt}. Commit "
                "or stash them, or name a clean clone with --dossier-root."
            )
        return Phase1Examination(scope, self._settings, self._corpus, self._repository)

    def exhibit(self, episode: Episode) -> Exhibit:
        record = record_of(episode)
        block, pin, parent = attributable_block(episode, record), record.pin, record.source.parent
        if pin is None:
            raise ValueError("it does not say which dossier it used")
        about = {"episode": episode.id}
        documents = {
            "gate-block.json": {**about, "block": block},
            "parent.json": {**about, "parent": parent},
        }
        files = {
            name: canonical(msgspec.to_builtins(document)) + b"\n"
            for name, document in documents.items()
        }
        return Exhibit(
            subject=pin.project_key,
            revision=pin.revision,
            files={**files, "before.bin": episode.output.encode()},
            identities={
                "source": record.source.post_id,
                "parent": parent.id if parent else None,
                "block": block.reason_code,
                "dossier": pin._asdict(),
            },
        )

    def case(self, episode: Episode, grade: Grade) -> Case:
        record = record_of(episode)
        live = episode.extra.get("relevant", record.status != "not_relevant")
        relevant, observed = wanted_relevance(grade, live), episode.extra.get("posture")
        posture = grade.payload.get("posture_should_have_been") or observed
        status: Status = "abstained" if posture == "abstain" else "surfaced"
        expected = Expected(
            terminal_status=status if relevant else "not_relevant",
            posture=posture,
            grade=grade.payload,
            graded_posture=observed,
        )
        task = self._settings.task(record.project_key or "", post=_post(episode, record))
        if record.pin is None or (relevant and posture is None):
            unready = make_case(episode.id, task, None, expected)
            return evolve(unready, blocker="missing_counterfactual_identity")
        return make_case(episode.id, task, self._dossier(record), expected)

    def result(self, episode: Episode, phase: str, output: str) -> str | bool | None:
        if phase == "relevance":
            return read_answer(output, Relevance).relevant
        if phase not in ("reply_draft", "critic"):
            raise InputError(f"No grade says what {phase} should have answered: it has no score.")
        draft = read_answer(output, Draft) if phase == "reply_draft" else _reviewed(episode, output)
        if draft is None:
            return ""  # It would publish nothing, where a person wanted a text.
        if draft.posture == "abstain":
            return None
        return assemble(draft, self._dossier(record_of(episode))) or ""

    def _dossier(self, record: ProductRecord) -> Dossier:
        if record.pin is None:
            raise ValueError("it does not say which dossier it used")
        try:
            return self._dossiers.resolve(record.pin)
        except DossierError as error:
            raise ValueError(f"its dossier does not resolve: {error.reason}") from None


def _reviewed(episode: Episode, output: str) -> Draft | None:
    """The draft that a critic's answer lets through."""
    critique = read_answer(output, Critique)
    if critique.verdict != "approve":
        return critique.revised_draft if critique.verdict == "revise" else None
    for phase in reversed(episode.extra.get("phases", ())):
        if phase["name"] == "reply_draft":
            return read_answer(phase["output"], Draft)
    raise ValueError("it does not record the reply_draft that the critic was shown")


def _post(episode: Episode, record: ProductRecord) -> Post:
    source, parent = record.source, record.source.parent
    return Post(
        platform=source.platform,
        content=episode.prompt,
        channel=source.channel,
        parent_author=(parent.author_name or parent.author_id) if parent else None,
        parent_text=parent.text if parent else None,
    )
