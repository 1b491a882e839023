//! Checks names and calls against their signatures.

use primed_quint_parser::ast::{ExprId, ExprKind, Name};
use primed_text::Diagnostic;

use super::store::{Head, Store, Ty};
use super::{Reason, Types};
use crate::builtin::{Op, Shape, Signature};
use crate::codes;
use crate::names::Target;
use crate::words::counted;

/// What `Shape::A` and `Shape::B` stand for in one call.
type Unknowns = [Option<Ty>; 2];

impl Types<'_> {
    pub(super) fn named_value(&mut self, id: ExprId, expected: Ty) -> Ty {
        let arity = self.store.as_operator(expected).map_or(2, |(params, _)| params.len());
        match self.names.targets.get(&id) {
            Some(Target::Builtin(Op::Tuple)) => {
                let items: Vec<Ty> = (0..arity).map(|_| self.store.fresh()).collect();
                let tuple = self.store.tuple(items.clone(), None);
                self.store.operator(items, tuple)
            }
            Some(Target::Builtin(op)) if matches!(op.signature(), Signature::Structural) => {
                let span = self.ast[id].span;
                let name = self.sources.snippet(span);
                let error = Diagnostic::error(codes::MISPLACED_OPERATOR, format!("`{name}` cannot be passed by name"));
                self.errors
                    .push(error.label(span, "it needs its arguments").help(format!("write `x => {name}(x, ...)`")));
                expected
            }
            _ => self.callee(id, arity),
        }
    }

    fn callee(&mut self, id: ExprId, arity: usize) -> Ty {
        let unknowns = &mut Unknowns::default();
        match self.names.targets.get(&id) {
            Some(Target::Declared(place)) => self.type_of(place.decl),
            Some(Target::Builtin(op)) => match op.signature() {
                Signature::Fixed(shape) => self.shaped(shape, unknowns),
                Signature::Repeated(each, result) => {
                    let (each, result) = (self.shaped(each, unknowns), self.shaped(result, unknowns));
                    self.store.operator(vec![each; arity], result)
                }
                Signature::Structural => self.store.fresh(),
            },
            None => self.store.fresh(),
        }
    }

    fn shaped(&mut self, shape: Shape, unknowns: &mut Unknowns) -> Ty {
        let mut part = |shape: &Shape| self.shaped(*shape, unknowns);
        let (head, parts) = match shape {
            Shape::A => return *unknowns[0].get_or_insert_with(|| self.store.fresh()),
            Shape::B => return *unknowns[1].get_or_insert_with(|| self.store.fresh()),
            Shape::Int => return Store::INT,
            Shape::Bool => return Store::BOOL,
            Shape::Str => return Store::STR,
            Shape::Pair(first, second) => {
                let items = [part(first), part(second)];
                return self.store.tuple(items, None);
            }
            Shape::Set(element) => (Head::Set, vec![part(element)]),
            Shape::List(element) => (Head::List, vec![part(element)]),
            Shape::Map(key, value) => (Head::Map, vec![part(key), part(value)]),
            Shape::Operator(params, result) => (Head::Operator, params.iter().chain([result]).map(part).collect()),
        };
        self.store.apply(head, parts)
    }

    pub(super) fn call(&mut self, id: ExprId, name: &Name, args: &[ExprId], expected: Ty, reason: Reason) -> Ty {
        let op = self.names.builtin(id);
        match (op, args) {
            (Some(Op::If), [condition, then, otherwise]) => {
                let second = if self.store.is_unknown(expected) { Reason::Like(*then) } else { reason };
                self.check(*condition, Store::BOOL, Reason::Condition);
                self.check(*then, expected, reason);
                self.check(*otherwise, expected, second);
                return expected;
            }
            (Some(op), _) if matches!(op.signature(), Signature::Structural) => {
                return self.structure(id, op, name, args);
            }
            _ => {}
        }
        let callee = self.callee(id, args.len());
        let (params, result) = match self.store.as_operator(callee) {
            Some((params, result)) if params.len() == args.len() => (params, result),
            None if args.is_empty() && op.is_none() => return callee,
            None if self.store.is_unknown(callee) => {
                let params: Vec<Ty> = args.iter().map(|_| self.store.fresh()).collect();
                let result = self.store.fresh();
                let operator = self.store.operator(params.clone(), result);
                self.store.unify(callee, operator);
                (params, result)
            }
            known => return self.wrong_count(id, name, known.map_or(0, |(params, _)| params.len()), Some(callee)),
        };
        // A lambda learns the types of its parameters from the other arguments, so it comes last.
        let ast = self.ast;
        let is_lambda = |at: &usize| matches!(ast[args[*at]].kind, ExprKind::Lambda(..));
        let known_errors = self.errors.len();
        let was_open = params.first().is_some_and(|first| self.store.is_unknown(*first));
        for at in (0..args.len()).filter(|at| !is_lambda(at)).chain((0..args.len()).filter(is_lambda)) {
            let reason = match self.names.place(args[0]) {
                Some(variable) if op == Some(Op::Assign) && at == 1 => Reason::Declared(variable.decl),
                _ if at > 0 && was_open && params[at] == params[0] => Reason::Like(args[0]),
                _ => Reason::Argument(id, at),
            };
            // What is not a list has no index type to be wrong about.
            let is_excused = op == Some(Op::Nth) && self.errors.len() > known_errors;
            let wanted = if is_excused { self.store.fresh() } else { params[at] };
            self.check(args[at], wanted, reason);
        }
        result
    }

    /// Reports a call with the wrong number of arguments, and gives a type that causes no further errors.
    pub(super) fn wrong_count(&mut self, id: ExprId, name: &Name, takes: usize, callee: Option<Ty>) -> Ty {
        let ExprKind::Call(_, args) = &self.ast[id].kind else { return self.store.fresh() };
        let text = &name.text;
        let message = format!("`{text}` takes {}, but is given {}", counted(takes, "argument"), args.len());
        let mut error = Diagnostic::error(codes::ARGUMENT_COUNT, message).label(name.span, "in this call");
        let decl = self.names.place(id).map(|place| place.decl);
        if let Some(decl) = decl {
            error = error.label(self.ast[decl].name.span, "declared here");
        }
        let help = match (callee.and_then(|ty| self.store.head(ty)), decl, callee) {
            (Some(Head::Map), ..) => format!("read a map with `{text}.get(key)`"),
            (Some(Head::List), ..) => format!("read a list with `{text}[index]`"),
            _ if takes == 0 => format!("write `{text}` without parentheses"),
            (_, Some(decl), _) => format!("it is `{}`", self.signature(decl)),
            (_, None, Some(ty)) => {
                format!("its type is `{}`; a value before the dot is the first argument", self.printer().show(ty))
            }
            (_, None, None) => "a value before the dot is the first argument".to_owned(),
        };
        self.errors.push(error.help(help));
        args.iter().for_each(|arg| self.expression(*arg));
        self.store.fresh()
    }
}
