"""Finishing a store's upgrade, with the parts that lie above the store."""

from skillgauge.replay.options import Context, Notice
from skillgauge.store.migrations.private_files import remove_private_files
from skillgauge.store.migrations.unfinished import has_old_verdicts, unfinished_work


def finish_upgrade(context: Context) -> None:
    store = context.store
    if unfinished_work(store):
        # These are slow to import, and a store needs them once.
        from skillgauge.store.migrations.stored_secrets import remove_stored_secrets
        from skillgauge.study.grading_while_masking import GradingWhileMasking

        grading = GradingWhileMasking(context)
        if warning := remove_stored_secrets(store, context.machine.environ, grading):
            context.emit(Notice(warning))
    remove_private_files(store)
    if has_old_verdicts(store):
        from skillgauge.findings.present import shapes_of
        from skillgauge.store.migrations.old_verdicts import convert_verdicts

        convert_verdicts(store, shapes_of)
