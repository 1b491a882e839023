//! Lowered programs and diagnostics as short text.

use primed_model::{ExprId, ExprKind, LocalId, Program};
use primed_text::{Diagnostic, Sources};

/// The expression, then each definition after a `;`.
pub fn program(program: &Program, root: ExprId) -> String {
    let definitions = program.definitions.iter().map(|definition| {
        let marker = if definition.recursive { "rec " } else { "" };
        let head = call(&definition.name, locals(program, &definition.params));
        format!("{marker}{head} == {}", expression(program, definition.body))
    });
    [expression(program, root)].into_iter().chain(definitions).collect::<Vec<_>>().join("; ")
}

fn call(name: &str, args: Vec<String>) -> String {
    if args.is_empty() { name.to_owned() } else { format!("{name}({})", args.join(", ")) }
}

fn locals(program: &Program, locals: &[LocalId]) -> Vec<String> {
    locals.iter().map(|local| program[*local].name.clone()).collect()
}

pub fn expression(program: &Program, id: ExprId) -> String {
    let kind = &program[id].kind;
    let name = match kind {
        ExprKind::Bool(value) => value.to_string(),
        ExprKind::Int(value) => value.to_string(),
        ExprKind::Str(text) => format!("{:?}", program.symbols.text(*text)),
        ExprKind::ModelValue(name) => format!("${}", program.symbols.text(*name)),
        ExprKind::Var(variable) => program[*variable].name.clone(),
        ExprKind::Local(local, _) => program[*local].name.clone(),
        ExprKind::Call(definition, _) => program[*definition].name.clone(),
        ExprKind::Builtin(builtin, _) => format!("{builtin:?}"),
        ExprKind::Lambda(params, _) => format!("Lambda[{}]", locals(program, params).join(", ")),
        ExprKind::Let(names, _) => {
            format!("Let[{}]", names.iter().map(|name| &*program[*name].name).collect::<Vec<_>>().join(", "))
        }
        other => format!("{other:?}").chars().take_while(char::is_ascii_alphabetic).collect(),
    };
    call(&name, kind.children().into_iter().map(|child| expression(program, child)).collect())
}

pub fn diagnostics(sources: &Sources, diagnostics: &[Diagnostic]) -> String {
    let mut lines = Vec::new();
    for diagnostic in diagnostics {
        lines.push(format!("{:?}[{}]: {}", diagnostic.severity, diagnostic.code.0, diagnostic.message));
        for label in &diagnostic.labels {
            let (path, at) = (sources.file(label.span.file).path.display(), sources.location(label.span));
            lines.push(format!(
                "  {path}:{}:{} `{}`: {}",
                at.line,
                at.column,
                sources.snippet(label.span),
                label.message
            ));
        }
        lines.extend(diagnostic.help.iter().map(|help| format!("  help: {help}")));
    }
    lines.join("\n")
}
