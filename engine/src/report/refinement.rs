//! Why a step is none of an abstract spec: what it does to the abstract variables, and the action that comes closest.

use primed_interp::{Context, Detail, Form, Quantifier, Term};
use primed_model::Builtin;
use primed_text::{Diagnostic, Label};
use primed_value::deep;

use super::describe::Describer;
use super::explain::{Inquiry, Reasons};

const MOST_VISITS: usize = 5_000;
const MOST_LABELS: usize = 8;
const BARE: Context = Context::new(Detail::Bare);

/// How close one way of taking an action comes to the step.
#[derive(Default)]
struct Distance {
    wrong: usize,
    right: usize,
    action: Option<String>,
    labels: Vec<Label>,
}

impl Distance {
    fn rank(&self) -> impl Ord + use<> {
        (self.wrong, std::cmp::Reverse(self.right))
    }
}

impl Inquiry<'_> {
    /// Whether an action is the step of a spec: one of another module, or a choice among named actions.
    fn is_abstract(&self, action: &Term) -> bool {
        fn named(term: &Term) -> usize {
            match &term.form {
                Form::Op(Builtin::Or, parts) => parts.iter().map(|part| deep(|| named(part))).sum(),
                Form::Bind(Quantifier::Exists | Quantifier::Pick, _, body) => 2 * named(body),
                Form::Shared(body, _) | Form::Scope(_, body) | Form::After(_, body) => named(body),
                Form::Named(..) | Form::Call(_) => 1,
                _ => 0,
            }
        }
        let Form::Named(def, ..) = &action.form else { return named(action) > 1 };
        let name = &self.m.world.model.program[*def].name;
        name.contains('!') || name.contains("::") || named(action.bare()) > 1
    }

    /// `None` unless the predicate, which is false of the loaded step, is `[Next]_vars` of an abstract spec.
    pub fn refinement(&mut self, name: &str, predicate: &Term) -> Option<Diagnostic> {
        let [action, unchanged] = predicate.as_op(Builtin::StepOrStutter)? else { return None };
        let closest = self.is_abstract(action).then(|| self.distance(action, &mut 0)).flatten()?;
        let mut help = "the step does this to the abstract variables:".to_owned();
        for equation in unchanged.parts(Builtin::And) {
            let [after, before] = equation.as_op(Builtin::Eq)? else { return None };
            let (old, new) = (self.m.compiler().peek(before)?, self.m.compiler().peek(after)?);
            let (world, variable) = (&self.m.world, self.m.world.quote(before.span));
            help += &match old == new {
                true => format!("\n  {variable}: {} (unchanged)", world.brief(&old)),
                false => format!("\n  {variable}: {} → {}", world.brief(&old), world.brief(&new)),
            };
        }
        let closest_name = closest.action.unwrap_or_else(|| self.m.world.quote(action.span));
        let message = format!(
            "the property `{name}` does not hold: no abstract action allows the step, and `{closest_name}` comes closest"
        );
        Some(
            Diagnostic { labels: closest.labels, ..Diagnostic::error(super::codes::ACTION_PROPERTY, message) }
                .help(help),
        )
    }

    /// The way with the fewest false conditions. `None` if there is no way, or too many have been looked at.
    fn distance(&mut self, term: &Term, visits: &mut usize) -> Option<Distance> {
        *visits += 1;
        if *visits > MOST_VISITS {
            return None;
        }
        deep(|| self.distance_of_parts(term, visits)).or_else(|| {
            let (truth, mut reasons) = (self.truth_of(term), Reasons::default());
            if truth == Some(false) {
                self.explain(term, false, &mut reasons);
            }
            let right = usize::from(truth == Some(true));
            Some(Distance {
                wrong: 1 - right,
                right,
                action: None,
                labels: [reasons.labels, reasons.witnesses].concat(),
            })
        })
    }

    fn distance_of_parts(&mut self, term: &Term, visits: &mut usize) -> Option<Distance> {
        if !term.has(primed_interp::Traits::NEXT) {
            return None;
        }
        if let Some((selector, branches)) = self.m.compiler().branches(term, BARE) {
            let at = self.m.quietly(|m| selector.select(m))?;
            return self.distance(&branches[at].0, visits);
        }
        match &term.form {
            Form::Named(_, _, body) => {
                let caller =
                    self.m.compiler().tracer(term, Context::new(Detail::Traced)).map(|tracer| tracer.caller(self.m));
                let name = caller.map(|caller| Describer { world: &self.m.world }.call_text(&caller));
                self.distance(body, visits).map(|found| Distance { action: found.action.or(name), ..found })
            }
            Form::Call(call) => {
                let body = self.m.unroll(call, term.span);
                self.distance(&body, visits)
            }
            Form::Shared(body, _) | Form::Scope(_, body) | Form::After(_, body) => self.distance(body, visits),
            Form::Op(Builtin::Or, parts) => {
                parts.iter().filter_map(|part| self.distance(part, visits)).min_by_key(Distance::rank)
            }
            Form::Op(Builtin::And, parts) => parts.iter().try_fold(Distance::default(), |mut sum, part| {
                let own = self.distance(part, visits)?;
                sum.labels.extend(own.labels.into_iter().take(MOST_LABELS - sum.labels.len()));
                Some(Distance { wrong: sum.wrong + own.wrong, right: sum.right + own.right, ..sum })
            }),
            Form::Bind(Quantifier::Exists | Quantifier::Pick, binders, body) => {
                let domain = self.m.compiler().domain(&binders[0], None, BARE);
                let elements = self.m.quietly(|m| domain.elements(m))?.take(MOST_VISITS);
                let with =
                    |element| self.m.quietly(|m| domain.bind(m, element)).and_then(|()| self.distance(body, visits));
                elements.filter_map(with).min_by_key(Distance::rank)
            }
            _ => None,
        }
    }
}
