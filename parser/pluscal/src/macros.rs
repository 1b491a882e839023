//! Replaces each call of a macro by its body.

use primed_text::{Diagnostic, nearest};
use primed_tla_parser::with_stack;

use crate::ast::{Algorithm, Assignment, Macro, Name, Stmt, StmtKind};
use crate::expr::{Expr, Grouping};
use crate::lexer::Kind;
use crate::{codes, limits, names};

/// A macro may call those before it, so each is expanded once, in order.
pub fn expand(algorithm: &mut Algorithm) -> Result<(), Diagnostic> {
    let names: Vec<Name> = algorithm.macros.iter().map(|found| found.name.clone()).collect();
    let procedures: Vec<Name> = algorithm.procedures.iter().map(|found| found.name.clone()).collect();
    let mut expander = Expander { ready: Vec::new(), names: &names, procedures: &procedures, size: 0 };
    for mut definition in std::mem::take(&mut algorithm.macros) {
        if let Some(earlier) = expander.find(&definition.name) {
            return Err(names::duplicate(&definition.name, earlier.name.span));
        }
        expander.block(&mut definition.body, 0)?;
        expander.ready.push(definition);
    }
    for routine in algorithm.routines_mut() {
        expander.block(&mut routine.body, 0)?;
        if routine.body.is_empty() {
            let error = Diagnostic::error(codes::SYNTAX, "this has no statement, since its macros are empty");
            return Err(error.label(routine.span, "here").help("write `skip` to do nothing"));
        }
    }
    algorithm.macros = expander.ready;
    Ok(())
}

struct Expander<'a> {
    ready: Vec<Macro>,
    names: &'a [Name],
    procedures: &'a [Name],
    size: usize,
}

/// One call being expanded.
struct Substitution<'a> {
    call: &'a Stmt,
    params: &'a [Name],
    args: &'a [Expr],
    size: usize,
}

impl Expander<'_> {
    fn find(&self, name: &Name) -> Option<&Macro> {
        self.ready.iter().find(|found| found.name.text == name.text)
    }

    fn block(&mut self, block: &mut Vec<Stmt>, depth: usize) -> Result<(), Diagnostic> {
        for mut stmt in std::mem::take(block) {
            let StmtKind::Macro(name, args) = &stmt.kind else {
                stmt.kind.blocks_mut().iter_mut().try_for_each(|inner| with_stack(|| self.block(inner, depth + 1)))?;
                block.push(stmt);
                continue;
            };
            let definition = self.find(name).ok_or_else(|| self.unknown(name))?;
            if definition.params.len() != args.len() {
                return Err(names::wrong_arity(name, args.len(), definition.params.len(), definition.name.span));
            }
            let mut body = definition.body.clone();
            let mut substitution = Substitution { call: &stmt, params: &definition.params, args, size: self.size };
            substitution.block(&mut body, depth)?;
            self.size = substitution.size;
            if body.is_empty() && stmt.label.is_some() {
                body.push(stmt.with_kind(StmtKind::Skip));
            }
            body.iter_mut().take(1).for_each(|first| first.label = stmt.label.take());
            block.append(&mut body);
        }
        Ok(())
    }

    fn unknown(&self, name: &Name) -> Diagnostic {
        let text = &name.text;
        let error =
            Diagnostic::error(codes::CALL, format!("there is no macro `{text}` here")).label(name.span, "called here");
        let among = |names: &[Name]| names.iter().find(|found| found.text == *text).map(|found| found.span);
        match (among(self.names), among(self.procedures)) {
            (Some(later), _) => error.label(later, "defined here").help("a macro can call only the macros above it"),
            (_, Some(procedure)) => {
                error.label(procedure, "this is a procedure").help(format!("write `call {text}(...)`"))
            }
            _ => error.help(match nearest(text, self.names.iter().map(|found| &*found.text)) {
                Some(near) => format!("did you mean `{near}`?"),
                None => "an operator is no statement: use it in an assignment, `await`, `assert` or `print`".to_owned(),
            }),
        }
    }
}

impl<'a> Substitution<'a> {
    fn argument(&self, name: &str) -> Option<&'a Expr> {
        self.params.iter().position(|param| param.text == name).map(|at| &self.args[at])
    }

    fn grow(&mut self, size: usize) -> Result<(), Diagnostic> {
        self.size = self.size.saturating_add(size);
        limits::check_expansion(self.size, self.call.span)
    }

    fn block(&mut self, block: &mut [Stmt], depth: usize) -> Result<(), Diagnostic> {
        limits::check_depth(depth, self.call.span)?;
        for stmt in block {
            stmt.expansion = Some((self.call.span, self.call.at));
            self.grow(1)?;
            for expr in stmt.kind.exprs_mut() {
                let width = |text: &str| self.argument(text).map_or(1, |arg| arg.tokens.len());
                self.grow(expr.tokens.iter().map(|token| width(&token.text) + token.replaces.len()).sum())?;
                *expr = expr.substituted(Grouping::Parenthesized, |token| self.argument(&token.text).cloned());
            }
            if let StmtKind::Assign(parts) = &mut stmt.kind {
                parts.iter_mut().try_for_each(|part| self.target(part))?;
            }
            stmt.kind.blocks_mut().iter_mut().try_for_each(|inner| with_stack(|| self.block(inner, depth + 1)))?;
        }
        Ok(())
    }

    /// An assignment to a parameter goes to the variable, or the part of one, that was passed for it.
    fn target(&mut self, assignment: &mut Assignment) -> Result<(), Diagnostic> {
        let Some((first, path)) = self.argument(&assignment.variable.text).and_then(|arg| arg.tokens.split_first())
        else {
            return Ok(());
        };
        if first.kind != Kind::Word || path.first().is_some_and(|next| !next.is("[") && !next.is(".")) {
            return Err(Diagnostic::error(codes::CALL, "this argument is assigned to, but is not a variable")
                .label(first.span.to(path.last().unwrap_or(first).span), "passed here")
                .label(assignment.span, "assigned here")
                .help("pass a variable, or a part of one such as `x[i]`"));
        }
        self.grow(path.len())?;
        assignment.variable = Name { text: first.text.to_string(), span: first.span };
        assignment.path = Expr::new(path.to_vec()).followed_by(0, &assignment.path);
        Ok(())
    }
}
