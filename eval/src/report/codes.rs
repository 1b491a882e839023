//! The codes of what evaluation and checking report.

primed_text::codes! {
    WRONG_KIND = "wrong-kind-of-value",
    INCOMPARABLE = "incomparable-values",
    OUTSIDE_DOMAIN = "outside-domain",
    NO_SUCH_FIELD = "no-such-field",
    UNDEFINED = "undefined-value",
    NOTHING_TO_CHOOSE = "nothing-to-choose",
    NO_CASE = "no-case-applies",
    READ_TOO_EARLY = "read-before-assigned",
    UNASSIGNED = "variable-not-assigned",
    UNLISTABLE = "cannot-enumerate",
    LIMIT = "limit-exceeded",
    UNCHECKABLE = "cannot-check",
    EXEC_REFUSED = "exec-not-allowed",
    ASSERTION = "assertion-failed",
    EXPECTATION = "expectation-failed",
    STUCK = "run-cannot-continue",
    ASSUMPTION = "assumption-false",
    POSTCONDITION = "postcondition-false",
    INVARIANT = "invariant-violated",
    ACTION_PROPERTY = "action-property-violated",
    LIVENESS = "liveness-violated",
    FAIRNESS = "fairness-holds",
    UNRECOVERABLE = "goal-lost",
    DEADLOCK = "deadlock",
    REJECTED = "trace-rejected",
    BAD_TRACE = "trace-does-not-fit",
    INCOMPLETE = "incomplete",
    CHECKPOINT = "checkpoint",
    VACUOUS = "vacuous",
    NEVER_FIRED = "action-never-fired",
    SYMMETRY_OFF = "symmetry-off",
    NOT_SIMULATED = "not-checked-by-simulation",
}

/// The two ways of evaluating a spec disagree, which no spec should be able to cause.
pub const INTERNAL: primed_text::Code = primed_text::Code("internal-error");
