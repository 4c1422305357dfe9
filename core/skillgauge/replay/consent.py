"""Whether a plan may go ahead, and what the user has agreed to so far."""

from collections.abc import Callable, Iterable

from skillgauge.kernel.errors import InputError
from skillgauge.kernel.targets import Target
from skillgauge.replay.budget import Budget
from skillgauge.replay.options import ReplayOptions
from skillgauge.replay.plan import Plan, PlannedArm, make_plan

ASK_ABOVE_PAID_CALLS = 200


class Consent:
    def __init__(
        self,
        options: ReplayOptions,
        budget: Budget,
        confirm: Callable[[Plan], bool] | None,
        warn: Callable[[str], None],
    ) -> None:
        self._holds_history = False
        self._options = options
        self._budget = budget
        self._confirm = confirm
        self._warn = warn
        self._paid_calls = ASK_ABOVE_PAID_CALLS
        self._history_to: set[str] | None = None
        """The targets that history may go to. None until a plan has told of it."""

    def note_history(self) -> None:
        """Note that calls will hold text from the user's history, which needs their consent."""
        self._holds_history = True

    def forget_history(self) -> None:
        """Note that the calls that held history were dropped. What was agreed to still stands."""
        self._holds_history = False

    def plan(self, arms: Iterable[PlannedArm]) -> Plan:
        """The plan of these rows, which says where history would go."""
        return make_plan(arms, holds_history=self._holds_history)

    def approve(self, arms: Iterable[PlannedArm]) -> Plan:
        """Raise unless the plan is agreed to, or is small or bounded and sends no history.

        A later plan that stays within an earlier one asks nothing.
        """
        plan = self.plan(arms)
        self._check_budget(plan)
        if self._options.dry_run:
            return plan
        paid_calls = self._budget.paid_calls + plan.worst_paid_calls
        if not self._options.yes and (refusal := self._refusal(plan, paid_calls)):
            if self._confirm is None:
                raise InputError(refusal)
            if not self._confirm(plan):
                ending = (
                    "Finished trials are stored" if self._budget.calls else "No model was called"
                )
                raise InputError(f"Cancelled. {ending}.")
        self._paid_calls = max(self._paid_calls, paid_calls)
        if self._holds_history:
            self._history_to = {*(self._history_to or ()), *plan.history_to}
        return plan

    def require(self, target: Target | None = None) -> None:
        """Stops a command that would send history to a target that its plan did not name."""
        named = self._history_to
        if self._holds_history and (named is None or (target and str(target) not in named)):
            raise InputError(
                f"Stopped: this would send text from your history to {target or 'a model'}, "
                "which the plan did not say. Pass --yes."
            )

    def _refusal(self, plan: Plan, paid_calls: int) -> str | None:
        if set(plan.history_to).difference(self._history_to or ()):
            return f"This needs your consent. {plan} Add --yes to give it."
        if self._budget.is_bounded or paid_calls <= self._paid_calls or not plan.worst_paid_calls:
            return None
        return (
            f"This could make over {ASK_ABOVE_PAID_CALLS} paid calls. {plan} "
            "Add --yes, or set a budget with --max-calls or --max-cost."
        )

    def _check_budget(self, plan: Plan) -> None:
        max_calls, max_cost = self._options.max_calls, self._options.max_cost
        unpriced = [arm.target for arm in plan.arms if arm.cost_per_call_usd is None]
        if max_cost is not None and unpriced:
            model = Target.parse(unpriced[0]).model
            raise InputError(
                f"--max-cost cannot be kept, since the price of {unpriced[0]} is unknown. Use "
                f'--max-calls, or add [prices."{model}"] with input and output (dollars per '
                "million tokens) to skillgauge.toml."
            )
        if max_calls is not None and max_calls < (needed := self._budget.calls + plan.likely_calls):
            self._warn(
                f"--max-calls {max_calls} is too few: about {needed:,} calls "
                "are needed, so some results will be inconclusive."
            )
        likely_cost = (self._budget.counted_usd or 0) + (plan.likely_cost_usd or 0)
        if max_cost is not None and max_cost < likely_cost:
            self._warn(f"--max-cost {max_cost:g} is probably too little. {plan}")
