//! The codes of syntax errors.

primed_text::codes! {
    SYNTAX = "syntax-error",
    EMPTY_FILE = "empty-file",
    STRAY_CHARACTER = "stray-character",
    INVALID_NUMBER = "invalid-number",
    UNCLOSED_COMMENT = "unclosed-comment",
    UNCLOSED_STRING = "unclosed-string",
    UNCLOSED_BRACKET = "unclosed-bracket",
    UNMATCHED_BRACKET = "unmatched-bracket",
    TOO_DEEP = "nested-too-deeply",
    /// Syntax that another language has, such as `&&`.
    FOREIGN_SYNTAX = "foreign-syntax",
    MISSING_COMMA = "missing-comma",
    MISSING_ELSE = "missing-else",
    SINGLE_EQUALS = "single-equals",
    INVALID_NAME = "invalid-name",
    DUPLICATE_FIELD = "duplicate-field",
    SEVERAL_SPREADS = "several-spreads",
    /// A line break where Quint does not end a definition.
    MISLEADING_LAYOUT = "misleading-layout",
    PARTIAL_ANNOTATION = "partial-annotation",
}
