//! References to a part of a definition, such as `Inv!2` or `Op(x)!label(y)`.

use primed_model::Builtin;
use primed_text::Diagnostic;
use primed_tla_parser::ast::SelectorKind;
use primed_tla_parser::with_stack;

use super::Resolver;
use super::references::{Open, Step, What};
use crate::codes;
use crate::tree::{EntityId, NodeId, NodeKind, Reference, Selection};

impl Resolver<'_> {
    pub(super) fn select(&mut self, whole: Reference, steps: &[Step], open: &mut Open) -> Option<NodeKind> {
        let Reference { path, entity: owner, args } = whole;
        let Some((params, part)) = self.complete_definition(owner) else {
            let problem = format!(
                "`{}` has no parts: it is neither an instance nor a finished definition",
                self.spec[owner].name
            );
            return self.bad_selector(steps.first()?, problem);
        };
        let mut selection =
            Selection { path, owner, bindings: params.into_iter().zip(args).collect(), lets: Vec::new(), part };
        let mut steps = steps.iter();
        while let Some(step) = steps.next() {
            selection.part = match step.what {
                What::Name(name) => self.named_part(&mut selection, name, step, open)?,
                What::Position(SelectorKind::Whole) => selection.part,
                What::Position(SelectorKind::Body) => self.bound_body(&mut selection, step, open)?,
                What::Position(position) => match self.operand_at(&mut selection, position, &mut steps) {
                    Some(operand) => operand,
                    None => {
                        return self.bad_selector(step, "the expression has no operand at this position".to_owned());
                    }
                },
            };
        }
        Some(NodeKind::Select(selection))
    }

    fn bad_selector<T>(&mut self, step: &Step, problem: String) -> Option<T> {
        let error = Diagnostic::error(codes::BAD_SELECTOR, problem).label(step.span, "this selects nothing");
        self.report(
            error
                .help("after `!` comes an operand's position, counted from 1, a label, or a name that a `LET` defines"),
        );
        None
    }

    fn complete_definition(&self, entity: EntityId) -> Option<(Vec<EntityId>, NodeId)> {
        let definition = self.spec[entity].definition()?;
        Some((definition.params.clone(), definition.body?))
    }

    fn without_labels(&self, mut node: NodeId) -> NodeId {
        while let NodeKind::Label(_, _, body) = self.spec[node].kind {
            node = body;
        }
        node
    }

    fn named_part(&mut self, selection: &mut Selection, name: &str, step: &Step, open: &mut Open) -> Option<NodeId> {
        if let NodeKind::Let(definitions, _) = &self.spec[self.without_labels(selection.part)].kind
            && let Some(&entity) = definitions.iter().find(|entity| self.spec[**entity].name == name)
            && let Some((params, body)) = self.complete_definition(entity)
        {
            selection.lets.push(definitions.clone());
            selection.bindings.extend(params.into_iter().zip(self.entity_arguments(entity, step, open)?));
            return Some(body);
        }
        let Some((params, body)) = self.find_label(selection.part, name, &mut selection.lets) else {
            return self.bad_selector(step, format!("there is no label or `LET` definition `{name}` here"));
        };
        let args = self.arguments(step, &vec![0; params.len()], None, open)?;
        selection.bindings.extend(params.into_iter().zip(args));
        Some(body)
    }

    /// Searches outside other labels, and adds the `LET`s that surround what it finds.
    fn find_label(&self, node: NodeId, wanted: &str, lets: &mut Vec<Vec<EntityId>>) -> Option<(Vec<EntityId>, NodeId)> {
        match &self.spec[node].kind {
            NodeKind::Label(name, params, body) => (name == wanted).then(|| (params.clone(), *body)),
            kind => {
                let outer = lets.len();
                let found = kind
                    .children()
                    .into_iter()
                    .find_map(|child| with_stack(|| self.find_label(child, wanted, lets)))?;
                if let NodeKind::Let(definitions, _) = kind {
                    lets.insert(outer, definitions.clone());
                }
                Some(found)
            }
        }
    }

    fn bound_body(&mut self, selection: &mut Selection, step: &Step, open: &mut Open) -> Option<NodeId> {
        let (names, body) = match &self.spec[self.without_labels(selection.part)].kind {
            NodeKind::Bind(_, bounds, body) => (bounds.iter().flat_map(|bound| bound.names.clone()).collect(), *body),
            NodeKind::Lambda(params, body) => (params.clone(), *body),
            _ => return self.bad_selector(step, "this expression binds no names".to_owned()),
        };
        let args = self.arguments(step, &vec![0; names.len()], None, open)?;
        selection.bindings.extend(names.into_iter().zip(args));
        Some(body)
    }

    /// An arm of a `CASE` is not an expression, so selecting in one takes a second step.
    fn operand_at(
        &self,
        selection: &mut Selection,
        position: &SelectorKind,
        steps: &mut std::slice::Iter<Step>,
    ) -> Option<NodeId> {
        let operands = match &self.spec[self.without_labels(selection.part)].kind {
            NodeKind::Case(arms, other) => {
                let guarded = arms.iter().map(|(guard, body)| [Some(*guard), Some(*body)]);
                let arms: Vec<_> = guarded.chain(other.map(|body| [None, Some(body)])).collect();
                let What::Position(side) = steps.next()?.what else { return None };
                return pick(&pick(&arms, position)?, side)?;
            }
            NodeKind::Let(definitions, body) => {
                selection.lets.push(definitions.clone());
                vec![*body]
            }
            NodeKind::Builtin(Builtin::WeakFair | Builtin::StrongFair, args) => args.iter().rev().copied().collect(),
            NodeKind::Bind(_, bounds, _) => bounds.iter().filter_map(|bound| bound.domain).collect(),
            NodeKind::Except(base, updates) => {
                [*base].into_iter().chain(updates.iter().map(|update| update.value)).collect()
            }
            NodeKind::Lambda(..) => Vec::new(),
            other => other.children(),
        };
        pick(&operands, position)
    }
}

fn pick<T: Copy>(operands: &[T], position: &SelectorKind) -> Option<T> {
    match position {
        SelectorKind::Operand(number) => operands.get(number.checked_sub(1)?).copied(),
        SelectorKind::Right if operands.len() == 2 => operands.last().copied(),
        _ => None,
    }
}
