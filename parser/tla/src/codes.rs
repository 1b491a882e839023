//! The codes of syntax errors.

primed_text::codes! {
    UNEXPECTED_CHARACTER = "unexpected-character",
    UNCLOSED_COMMENT = "unclosed-comment",
    UNCLOSED_STRING = "unclosed-string",
    UNKNOWN_ESCAPE = "unknown-escape",
    MISSING_MODULE_HEADER = "missing-module-header",
    MISSING_MODULE_END = "missing-module-end",
    UNEXPECTED_TOKEN = "unexpected-token",
    UNCLOSED_BRACKET = "unclosed-bracket",
    INCOMPLETE_EXPRESSION = "incomplete-expression",
    SINGLE_EQUALS = "single-equals",
    MISALIGNED_BULLET = "misaligned-bullet",
    AMBIGUOUS_PRECEDENCE = "ambiguous-precedence",
    MALFORMED_BINDER = "malformed-binder",
    MALFORMED_PROOF = "malformed-proof",
    NESTED_TOO_DEEPLY = "nested-too-deeply",
    CONFIG_SYNTAX = "config-syntax",
}
