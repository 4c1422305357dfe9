"""Whether a plan may go ahead, and what the user has agreed to so far."""

import asyncio
from collections.abc import Callable, Iterable, Sequence

from attrs import evolve

from skillgauge.kernel.errors import InputError
from skillgauge.kernel.targets import Target
from skillgauge.replay.budget import Budget
from skillgauge.replay.options import ReplayOptions
from skillgauge.replay.plan import Plan, PlannedArm, make_plan
from skillgauge.replay.under_way import UnderWay

ASK_ABOVE_PAID_CALLS = 200
_CALLS_FOR_A_PROOF = 100
_POLL_SECONDS = 0.05


def _with_proofs(likely_calls: int) -> int:
    """A limit with room to prove regressions, which take more calls than health does."""
    return 2 * likely_calls + _CALLS_FOR_A_PROOF


class Consent:
    def __init__(
        self,
        options: ReplayOptions,
        budget: Budget,
        confirm: Callable[[Plan], bool] | None,
        warn: Callable[[str], None],
        jobs: Callable[[], int],
    ) -> None:
        self.under_way = UnderWay()
        self._jobs = jobs
        self._holds_history = False
        self._options = options
        self._budget = budget
        self._confirm = confirm
        self._warn = warn
        self._has_limit = not budget.is_bounded
        """Whether the plan's limit holds. A budget takes its place."""
        self._allowed = ASK_ABOVE_PAID_CALLS
        self._made = 0
        """The paid calls that have been let through."""
        self._may_ask = not options.yes
        """`--yes` agrees to the plan that is shown, and to no higher limit."""
        self._last_plan: Plan | None = None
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
        arms, options = tuple(arms), self._options
        free = sum(arm.worst_calls for arm in arms if not arm.is_paid)
        plan = make_plan(
            arms,
            jobs=self._jobs() if any(arm.likely_calls for arm in arms) else 1,
            most_calls=free + _paid_limit(arms) if self._has_limit else options.max_calls,
            most_usd=options.max_cost,
            holds_history=self._holds_history,
            is_full=options.full_plan,
        )
        if options.max_calls is not None:
            return plan
        if options.max_cost is not None:
            return evolve(plan, limit_on="cost")
        is_open_ended = any(not arm.is_paid and arm.worst_calls > arm.likely_calls for arm in arms)
        return evolve(plan, limit_on="paid calls") if is_open_ended else plan

    def approve(self, arms: Iterable[PlannedArm]) -> Plan:
        """Raise unless the plan is agreed to, or is small or bounded and sends no history.

        A later plan that is likely to stay within an earlier one's limit asks nothing.
        """
        plan = self.plan(arms)
        self._check_budget(plan)
        if self._options.dry_run:
            return plan
        allowed = max(self._allowed, self._made + _paid_limit(plan.arms))
        likely = sum(arm.likely_calls for arm in plan.arms if arm.is_paid)
        # A limit that the user has agreed to need only cover the likely calls.
        needed = likely if self._allowed > ASK_ABOVE_PAID_CALLS else _with_proofs(likely)
        if self._made + needed <= self._allowed:
            allowed = self._allowed
        if not self._options.yes and (refusal := self._refusal(plan, allowed)):
            if self._confirm is None:
                raise InputError(refusal)
            if not self._confirm(plan):
                ending = (
                    "Finished trials are stored" if self._budget.calls else "No model was called"
                )
                raise InputError(f"Cancelled. {ending}.")
        self._allowed, self._last_plan = allowed, plan
        if self._holds_history:
            self._history_to = {*(self._history_to or ()), *plan.history_to}
        return plan

    async def spend(self, *, within_trial: bool) -> str | None:
        """Count one paid call against the limit, or say why it may not be made.

        At the limit, the user is asked for a higher one. A trial that has begun may finish.
        """
        while self._has_limit and self._made >= self._allowed and not within_trial:
            if self._confirm is None or not self._may_ask:
                return (
                    f"stopped at the plan's limit of {self._allowed:,} paid calls "
                    "(the same command goes on, and --max-calls sets another limit)"
                )
            if self.under_way.count:
                await asyncio.sleep(_POLL_SECONDS)
                continue
            self._may_ask, higher = False, 2 * self._made
            if self._confirm(self._extended(higher)):
                self._may_ask, self._allowed = True, higher
        self._made += 1
        return None

    def _extended(self, limit: int) -> Plan:
        spent = self._budget.cost_usd
        return evolve(
            self._last_plan or self.plan(()),
            calls_made=self._made,
            worst_calls=limit,
            worst_cost_usd=spent * limit / self._made if spent else None,
        )

    def require(self, target: Target | None = None) -> None:
        """Stops a command that would send history to a target that its plan did not name."""
        named = self._history_to
        if self._holds_history and (named is None or (target and str(target) not in named)):
            raise InputError(
                f"Stopped: this would send text from your history to {target or 'a model'}, "
                "which the plan did not say. Pass --yes."
            )

    def _refusal(self, plan: Plan, allowed: int) -> str | None:
        if set(plan.history_to).difference(self._history_to or ()):
            return f"This needs your consent. {plan} Add --yes to give it."
        if not self._has_limit or allowed <= self._allowed:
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


def _paid_limit(arms: Sequence[PlannedArm]) -> int:
    paid = [arm for arm in arms if arm.is_paid]
    likely, worst = sum(a.likely_calls for a in paid), sum(a.worst_calls for a in paid)
    return min(worst, max(ASK_ABOVE_PAID_CALLS, _with_proofs(likely)))
