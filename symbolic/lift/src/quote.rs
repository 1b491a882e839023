//! A term of the spec, written in the spec's language again.

use itertools::Itertools;
use primed_interp::{Assignee, Form, Quantifier, Slot, Term};
use primed_logic::{Phrase, Sort, Step};
use primed_model::{Builtin, DefId};
use primed_value::{Data, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::lifter::Lifter;
use crate::value::Label;

/// The most terms that are written for one phrase.
const LONGEST: usize = 120;

pub struct Quoter<'a, 'm> {
    pub e: &'a mut Lifter<'m>,
    /// The definitions that a lemma can name.
    pub visible: &'a FxHashSet<DefId>,
    pub names: FxHashMap<Slot, Phrase>,
    /// A term that is written as this phrase.
    pub special: Option<(Term, Phrase)>,
    pub written: usize,
}

/// How a primitive is written in TLA+ and in Quint.
fn forms(op: Builtin) -> Option<(&'static str, &'static str)> {
    use Builtin::*;
    let same = |form| (form, form);
    Some(match op {
        Not => ("~$", "not($)"),
        Implies => ("$ => $", "$ implies $"),
        Iff => ("$ <=> $", "$ iff $"),
        Eq => ("$ = $", "$ == $"),
        NotEq => ("$ # $", "$ != $"),
        Add => same("$ + $"),
        Sub => same("$ - $"),
        Mul => same("$ * $"),
        Neg => same("-$"),
        FloorDiv | TruncDiv => ("$ \\div $", "$ / $"),
        FloorMod | TruncMod => same("$ % $"),
        Less => same("$ < $"),
        LessEq => same("$ <= $"),
        Greater => same("$ > $"),
        GreaterEq => same("$ >= $"),
        Naturals => same("Nat"),
        Integers => same("Int"),
        Booleans => ("BOOLEAN", "Bool"),
        Interval => ("$ .. $", "$.to($)"),
        In => ("$ \\in $", "$.in($)"),
        NotIn => ("$ \\notin $", "not($.in($))"),
        SubsetEq => ("$ \\subseteq $", "$.subseteq($)"),
        Union => ("$ \\cup $", "$.union($)"),
        Intersect => ("$ \\cap $", "$.intersect($)"),
        Difference => ("$ \\ $", "$.exclude($)"),
        PowerSet => ("SUBSET $", "$.powerset()"),
        Cardinality => ("Cardinality($)", "$.size()"),
        Apply => ("$[$]", "$.get($)"),
        Nth => same("$[$]"),
        Domain => ("DOMAIN $", "$.keys()"),
        Len => ("Len($)", "$.length()"),
        Head => ("Head($)", "$.head()"),
        _ => return None,
    })
}

impl Quoter<'_, '_> {
    fn all(&mut self, terms: &[Term]) -> Option<Vec<Phrase>> {
        terms.iter().map(|term| self.phrase(term)).collect()
    }

    pub fn phrase(&mut self, term: &Term) -> Option<Phrase> {
        self.written += 1;
        let (world, notation) = (self.e.m.world.clone(), self.e.notation());
        let program = &world.model.program;
        match &term.form {
            _ if self.written > LONGEST => None,
            _ if let Some((_, phrase)) = self.special.as_ref().filter(|(own, _)| own == term) => Some(phrase.clone()),
            Form::Const(value) => self.e.literal_phrase(&world.data(value)),
            Form::Var(at) => Some(program.variables[*at].name.as_str().into()),
            Form::Slot(slot, _) => self.names.get(slot).cloned(),
            Form::Named(def, args, _)
                if self.visible.contains(def)
                    && args.len() == program[*def].params.len()
                    && (self.special.is_none() || args.is_empty()) =>
            {
                let (name, args) = (program[*def].name.as_str().into(), self.all(args)?);
                Some(if args.is_empty() { name } else { Phrase::of("$($)", &[&name, &Phrase::join(&args, ", ")]) })
            }
            Form::Named(def, ..) if let Some(it) = self.e.constants.parameters.iter().find(|it| it.def == *def) => {
                Some(it.name.as_str().into())
            }
            Form::Named(_, _, inner) | Form::Shared(inner, _) | Form::Scope(_, inner) | Form::After(_, inner) => {
                self.phrase(inner)
            }
            Form::Op(op, args) => self.primitive(term, *op, args),
            Form::Record(like, fields) => {
                let (label, fields) = self.e.fields(like, fields);
                let fields = self.all(&fields)?;
                Some(self.e.compound_phrase(&label, &fields))
            }
            Form::Variant(tag, payload) => {
                let payload = self.phrase(payload)?;
                Some(self.e.compound_phrase(&Label::Variant(world.name_of(tag.symbol())), &[payload]))
            }
            Form::If(condition, then, otherwise) => {
                let parts = [self.phrase(condition)?, self.phrase(then)?, self.phrase(otherwise)?];
                Some(Phrase::of(notation.either("(IF $ THEN $ ELSE $)", "(if ($) $ else $)"), &parts.each_ref()))
            }
            Form::Bind(quantifier, binders, body)
                if let [binder] = &binders[..]
                    && let Assignee::One(slot) = binder.target =>
            {
                let (set, hole) = (self.phrase(&binder.domain)?, self.e.fresh(Sort::Bool).id);
                self.names.insert(slot, Phrase::hole(hole));
                let (body, step) = (self.phrase(body)?, [Step::Each { hole, set: set.clone(), is_total: false }]);
                match quantifier {
                    Quantifier::Forall => Some(notation.forall(&step, &[], &[body]).enclosed()),
                    Quantifier::Exists => Some(notation.exists(&step, &[body])),
                    Quantifier::Filter => Some(notation.filter(hole, &set, &body)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn primitive(&mut self, term: &Term, op: Builtin, args: &[Term]) -> Option<Phrase> {
        let notation = self.e.notation();
        if let (Builtin::Apply, [whole, key]) = (op, args) {
            // A field of a name that stands for a record of holes is one of those holes.
            if term.is_rigid() && term.info.free.iter().all(|slot| self.e.slots.contains_key(slot)) {
                let (value, _) = self.e.apart(|e| e.value(term));
                if let Some(var) = value.term().and_then(|term| term.as_var()) {
                    return Some(Phrase::hole(var.id));
                }
            }
            let written = self.e.m.world.sources.snippet(term.span).trim_end().to_owned();
            if let Form::Const(key @ (Value::Str(_) | Value::Int(_))) = &key.form {
                let field = match self.e.m.world.data(key) {
                    Data::Str(name) => format!(".{name}"),
                    number => format!("._{}", number.text(self.e.language())),
                };
                if written.ends_with(&field) {
                    return Some(Phrase::of("$$", &[&self.phrase(whole)?.enclosed(), &field.as_str().into()]));
                }
            }
        }
        let parts = self.all(args)?;
        let enclosed = parts.iter().map(Phrase::enclosed).collect_vec();
        Some(match op {
            Builtin::And if !parts.is_empty() => notation.all(&enclosed),
            Builtin::Or if !parts.is_empty() => Phrase::join(&enclosed, notation.either(" \\/ ", " or ")),
            Builtin::Set => self.e.set_phrase(&parts),
            Builtin::Tuple => self.e.compound_phrase(&Label::Tuple(parts.len()), &parts),
            _ => {
                let (tla, quint) = forms(op)?;
                let form = notation.either(tla, quint);
                // What the form puts in brackets needs no more.
                let is_bracketed =
                    form.split('$').map(|before| before.ends_with(['(', '[']) && !before.starts_with("not"));
                let parts = is_bracketed
                    .zip(parts.iter().zip(&enclosed))
                    .map(|(is_so, (bare, enclosed))| if is_so { bare } else { enclosed });
                Phrase::of(form, &parts.collect_vec())
            }
        })
    }
}
