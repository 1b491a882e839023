//! The codes of the errors that are found after parsing.

primed_text::codes! {
    MISSING_FILE = "missing-import",
    UNKNOWN_MODULE = "unknown-module",
    IMPORT_CYCLE = "import-cycle",
    UNKNOWN_NAME = "unknown-name",
    UNKNOWN_TYPE = "unknown-type",
    DUPLICATE_NAME = "duplicate-name",
    BUILTIN_NAME = "builtin-name",
    NOT_A_CONSTANT = "not-a-constant",
    RECURSION = "recursive-definition",
    UNSUPPORTED = "unsupported",

    TYPE_MISMATCH = "type-mismatch",
    ARGUMENT_COUNT = "argument-count",
    UNKNOWN_FIELD = "unknown-field",
    UNKNOWN_VARIANT = "unknown-variant",
    MISSING_CASE = "missing-case",
    UNREACHABLE_CASE = "unreachable-case",
    LITERAL_NEEDED = "literal-needed",
    TOO_GENERAL = "annotation-too-general",
    TYPE_TOO_LARGE = "type-too-large",

    WRONG_MODE = "wrong-mode",
    MISPLACED_ACTION = "misplaced-action",
    MISPLACED_TEMPORAL = "misplaced-temporal",
    MISPLACED_OPERATOR = "misplaced-operator",
    MISPLACED_CHOICE = "misplaced-choice",
    NOT_A_VARIABLE = "not-a-variable",
    DOUBLE_ASSIGNMENT = "double-assignment",
    UNASSIGNED_VARIABLE = "unassigned-variable",

    NO_MAIN_MODULE = "no-main-module",
    MISSING_ACTION = "missing-action",
    MISSING_VALUE = "missing-value",
    /// A declared invariant that is not checked unless a flag names it.
    UNCHECKED_INVARIANT = "unchecked-invariant",
    UNUSED_CONFIG = "config-for-quint",
}
