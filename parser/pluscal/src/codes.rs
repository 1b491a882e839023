//! The codes of errors and warnings about an algorithm and its translation.

primed_text::codes! {
    SYNTAX = "pluscal-syntax",
    OPTION = "pluscal-option",
    MISSING_LABEL = "missing-label",
    FORBIDDEN_LABEL = "forbidden-label",
    ASSIGNED_TWICE = "assigned-twice",
    NAME = "pluscal-name",
    CALL = "pluscal-call",
    TOO_LARGE = "pluscal-too-large",
    PLACEMENT = "pluscal-placement",
    STALE_TRANSLATION = "stale-translation",
    EDITED_TRANSLATION = "edited-translation",
    DIFFERENT_TRANSLATION = "different-translation",
    UNCHECKED_ALGORITHM = "unchecked-algorithm",
}
