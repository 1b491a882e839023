//! Definitions, binders and control flow.

use std::collections::BTreeSet;

use primed_model::{Binder, Builtin, DefId, ExprId, ExprKind, LocalId, MatchArm, Pattern, Program, VarId};
use primed_text::{Diagnostic, Sources};
use rustc_hash::FxHashMap;

use crate::facts::Facts;
use crate::helpers::Helper;
use crate::layout::{Binding, Block, bullets, call, clauses, column, fit, infix, list, row};
use crate::names::Names;
use crate::plan::{Phase, Version};
use crate::{untranslatable, with_stack};

pub type Written<T = Block> = Result<T, Diagnostic>;

/// Whether TLC takes an expression apart in search of next states, or just evaluates it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Action,
    Value,
}

pub struct Writer<'a> {
    pub program: &'a Program,
    pub sources: &'a Sources,
    pub facts: &'a Facts,
    pub phase: Phase,
    pub names: Names,
    pub variables: FxHashMap<VarId, String>,
    pub definitions: FxHashMap<Version, String>,
    pub locals: FxHashMap<LocalId, String>,
    pub helpers: BTreeSet<Helper>,
}

impl Writer<'_> {
    pub fn value(&mut self, id: ExprId) -> Written {
        self.expr(id, Position::Value)
    }

    pub fn values(&mut self, ids: &[ExprId]) -> Written<Vec<Block>> {
        ids.iter().map(|id| self.value(*id)).collect()
    }

    /// A body or an argument, which is an action or not whatever it is part of.
    pub fn standalone(&mut self, id: ExprId) -> Written {
        self.expr(id, if self.facts.is_action(id) { Position::Action } else { Position::Value })
    }

    pub fn expr(&mut self, id: ExprId, position: Position) -> Written {
        // In an action TLC tries every disjunct, even after a true one. Quint stops there, and specs rely on it.
        if position == Position::Action && !self.facts.is_action(id) && self.facts.branches(id) {
            return Ok(row!(self.value(id)?.atom(), " = TRUE").binds(Binding::Relation));
        }
        self.scoped(|writer| with_stack(|| writer.unguarded(id, position)))
    }

    fn scoped(&mut self, write: impl FnOnce(&mut Self) -> Written) -> Written {
        let depth = self.names.depth();
        let written = write(self);
        self.names.release_to(depth);
        written
    }

    fn unguarded(&mut self, id: ExprId, position: Position) -> Written {
        let (program, span) = (self.program, self.program[id].span);
        let unknown = || untranslatable("this expression", span, "it is not part of the Quint that can be searched");
        Ok(match &program[id].kind {
            ExprKind::Bool(true) => "TRUE".into(),
            ExprKind::Bool(false) => "FALSE".into(),
            ExprKind::Int(value) => match i32::try_from(value) {
                Ok(value @ 0..) => value.to_string().into(),
                Ok(value) => row!(value.to_string()).binds(Binding::Value),
                Err(_) => return Err(untranslatable("this integer", span, "TLC's largest integer is 2147483647")),
            },
            ExprKind::Str(text) => self.string(program.symbols.text(*text), span)?,
            ExprKind::Undefined { message, .. } => call("Assert", vec!["FALSE".into(), self.string(message, span)?]),
            ExprKind::Var(variable) => self.variables.get(variable).ok_or_else(unknown)?.into(),
            ExprKind::Assign(variable, value) => {
                let name = self.variables.get(variable).ok_or_else(unknown)?.clone();
                match (self.phase, &program[*value].kind) {
                    (Phase::Step, ExprKind::Var(same)) if same == variable => row!("UNCHANGED ", name),
                    (Phase::Step, _) => row!(name, "' = ", self.value(*value)?.at_least(Binding::Value)),
                    (Phase::Initial, _) => row!(name, " = ", self.value(*value)?.at_least(Binding::Value)),
                }
                .binds(Binding::Relation)
            }
            ExprKind::Local(local, args) => {
                if args.iter().any(|arg| matches!(program[*arg].kind, ExprKind::Lambda(..))) {
                    return Err(too_high_order(span));
                }
                let args = self.arguments(args, position)?;
                call(self.locals.get(local).ok_or_else(unknown)?, args)
            }
            ExprKind::Call(definition, args) => {
                let args = self.arguments(args, position)?;
                call(self.name_of(*definition).ok_or_else(unknown)?, args)
            }
            ExprKind::Lambda(params, body) if params.is_empty() => self.standalone(*body)?,
            ExprKind::Lambda(params, body) => self.lambda(params, *body)?,
            ExprKind::Let(..) => self.let_chain(id, position)?,
            ExprKind::Builtin(Builtin::And, parts) => self.junction(Builtin::And, parts, position)?,
            ExprKind::Builtin(Builtin::Or, parts) => self.junction(Builtin::Or, parts, position)?,
            ExprKind::Builtin(builtin, args) => self.builtin(*builtin, args, span)?,
            ExprKind::If(..) => self.if_chain(id, position)?,
            ExprKind::Match(subject, arms) => self.case(*subject, arms, position)?,
            ExprKind::Forall(binders, body) => self.quantifier(r"\A ", binders, *body, position)?,
            ExprKind::Exists(binders, body) => self.quantifier(r"\E ", binders, *body, position)?,
            ExprKind::Pick(binder, body) => self.quantifier(r"\E ", std::slice::from_ref(binder), *body, position)?,
            ExprKind::Filter(binder, body) => {
                let head = self.binders(std::slice::from_ref(binder), *body)?.then(" :");
                row!("{", head.hang(self.value(*body)?), "}")
            }
            ExprKind::SetMap(binders, body) => {
                let binders = self.binders(binders, *body)?;
                row!("{", clauses(vec![self.value(*body)?.at_least(Binding::Value), row!(": ", binders)]), "}")
            }
            ExprKind::Function(binders, body) => {
                row!("[", self.binders(binders, *body)?.then(" |->").hang(self.value(*body)?), "]")
            }
            ExprKind::Record(fields) => self.record(fields, span)?,
            ExprKind::Variant(tag, payload) => self.record(&[(*tag, *payload)], span)?,
            ExprKind::Except(base, clauses) => match &clauses[..] {
                [clause] if clause.path.len() == 1 => self.update(*base, clause)?,
                _ => return Err(unknown()),
            },
            ExprKind::ModelValue(_) | ExprKind::Case(..) | ExprKind::Choose(..) | ExprKind::RecordSet(_) => {
                return Err(unknown());
            }
        })
    }

    pub fn name_of(&self, definition: DefId) -> Option<&String> {
        self.definitions.get(&self.version(definition))
    }

    fn version(&self, definition: DefId) -> Version {
        Version::called(self.program, self.facts, definition, self.phase)
    }

    /// An argument is passed by name, so one of a call in an action may end up in an action too.
    fn arguments(&mut self, args: &[ExprId], position: Position) -> Written<Vec<Block>> {
        args.iter().map(|arg| self.expr(*arg, position)).collect()
    }

    pub fn definition(&mut self, name: &str, definition: DefId) -> Written {
        let definition = &self.program[definition];
        self.scoped(|writer| {
            let params = definition.params.iter().map(|param| {
                let operands = vec![Block::from("_"); writer.facts.arity(*param)];
                call(&writer.bind(*param), operands)
            });
            let head = call(name, params.collect()).then(" ==");
            Ok(head.hang(writer.standalone(definition.body)?))
        })
    }

    fn bind(&mut self, local: LocalId) -> String {
        let name = self.names.take(&self.program[local].name);
        self.locals.insert(local, name.clone());
        name
    }

    pub fn lambda(&mut self, params: &[LocalId], body: ExprId) -> Written {
        if let Some(operator) = params.iter().find(|param| self.facts.arity(**param) > 0) {
            return Err(too_high_order(self.program[*operator].span));
        }
        self.scoped(|writer| {
            let params = params.iter().map(|param| writer.bind(*param).into()).collect();
            Ok(list("LAMBDA ", params, " :").hang(writer.standalone(body)?))
        })
    }

    fn let_chain(&mut self, mut id: ExprId, position: Position) -> Written {
        let (program, facts, mut written) = (self.program, self.facts, Vec::new());
        while let ExprKind::Let(definitions, body) = &program[id].kind {
            for &definition in definitions.iter().filter(|definition| facts.is_called(**definition)) {
                let name = self.names.take(&program[definition].name);
                written.push(self.definition(&name, definition)?);
                self.definitions.insert(self.version(definition), name);
            }
            id = *body;
        }
        Ok(let_in(written, self.expr(id, position)?))
    }

    fn junction(&mut self, kind: Builtin, parts: &[ExprId], position: Position) -> Written {
        let (bullet, empty) = if kind == Builtin::And { (r"/\", "TRUE") } else { (r"\/", "FALSE") };
        let (mut pending, mut items) = (parts.iter().rev().copied().collect::<Vec<_>>(), Vec::new());
        let mut unchanged = Vec::new();
        while let Some(part) = pending.pop() {
            match &self.program[part].kind {
                ExprKind::Builtin(same, inner) if *same == kind => pending.extend(inner.iter().rev()),
                ExprKind::Assign(variable, value)
                    if kind == Builtin::And
                        && self.phase == Phase::Step
                        && matches!(self.program[*value].kind, ExprKind::Var(same) if same == *variable) =>
                {
                    unchanged.push(self.value(*value)?);
                }
                _ => items.push(self.expr(part, position)?),
            }
        }
        match unchanged.len() {
            0 => {}
            1 => items.push(list("UNCHANGED ", unchanged, "").binds(Binding::Relation)),
            _ => items.push(list("UNCHANGED <<", unchanged, ">>").binds(Binding::Relation)),
        }
        Ok(if items.len() <= 1 {
            items.pop().unwrap_or_else(|| empty.into())
        } else if position == Position::Value && fit(&items, 6) {
            infix(bullet, items.into_iter().map(|item| item.at_least(Binding::Relation)).collect(), Binding::Logic)
        } else {
            bullets(bullet, items)
        })
    }

    fn if_chain(&mut self, mut id: ExprId, position: Position) -> Written {
        let mut parts = Vec::new();
        while let ExprKind::If(condition, then, otherwise) = self.program[id].kind {
            parts.push(row!(if parts.is_empty() { "IF " } else { "ELSE IF " }, self.value(condition)?));
            parts.push(row!("THEN ", self.expr(then, position)?));
            id = otherwise;
        }
        parts.push(row!("ELSE ", self.expr(id, position)?));
        Ok(clauses(parts))
    }

    /// A variant is a record whose only field is its tag, so TLC never compares the payloads of different tags.
    fn case(&mut self, subject: ExprId, arms: &[MatchArm], position: Position) -> Written {
        let (program, span) = (self.program, self.program[subject].span);
        let (mut variant, mut named) = (self.value(subject)?.atom(), Vec::new());
        if !fit([&variant, &variant, &variant], 0) {
            let name = Block::from(self.names.take("variant"));
            named.push(name.clone().then(" ==").hang(std::mem::replace(&mut variant, name)));
        }
        let mut rows = Vec::new();
        for arm in arms {
            let tag = arm.tag.map(|tag| program.symbols.text(tag));
            let body = self.scoped(|writer| {
                let mut payload = Vec::new();
                if let Some(local) = arm.payload.filter(|local| writer.facts.is_used(*local)) {
                    let tag = tag.ok_or_else(|| untranslatable("the payload of any variant", span, "name each tag"))?;
                    payload.push(row!(writer.bind(local), " == ", writer.field(variant.clone(), tag, span)?));
                }
                Ok(let_in(payload, writer.expr(arm.body, position)?))
            })?;
            let guard = match tag {
                Some(tag) => row!(self.string(tag, span)?, r" \in DOMAIN ", variant.clone()),
                None if rows.is_empty() => return Ok(body),
                None => "OTHER".into(),
            };
            // Without parentheses, a `CASE` at the end of this arm would take the arms that follow.
            let body = if arm.tag.is_some() { body.at_least(Binding::Logic) } else { body };
            rows.push(row!(if rows.is_empty() { "CASE " } else { "  [] " }, guard.then(" ->").hang(body)));
            if tag.is_none() {
                break;
            }
        }
        Ok(let_in(named, column(rows).binds(Binding::Open)))
    }

    fn quantifier(&mut self, symbol: &str, binders: &[Binder], body: ExprId, position: Position) -> Written {
        Ok(row!(symbol, self.binders(binders, body)?, " :").hang(self.expr(body, position)?))
    }

    fn binders(&mut self, binders: &[Binder], body: ExprId) -> Written {
        let [Binder { pattern: Pattern::Name(local), domain: Some(domain) }] = binders else {
            return Err(untranslatable(
                "this binder",
                self.program[body].span,
                "bind one name to the elements of a set",
            ));
        };
        // Bound first: SANY also rejects the name inside its own domain.
        let name = self.bind(*local);
        Ok(row!(name, r" \in ", self.value(*domain)?.at_least(Binding::Value)))
    }
}

fn let_in(definitions: Vec<Block>, body: Block) -> Block {
    if definitions.is_empty() { body } else { clauses(vec![row!("LET ", column(definitions)), row!("IN ", body)]) }
}

fn too_high_order(span: primed_text::Span) -> Diagnostic {
    untranslatable("an operator argument that itself takes an operator", span, "call that operator directly")
}
