//! A clause as a formula, and as text in the spec's language.

use std::collections::HashSet;

use itertools::Itertools;
use primed_logic::{Expr, Phrase, Step};
use rustc_hash::FxHashMap;

use crate::schema::Language;
use crate::separate::Clause;
use crate::template::{Form, Template};

/// The holes of a lemma's own quantifiers are numbered from this on.
const FIRST_HOLE: u32 = 1 << 30;

struct Writer<'a> {
    language: &'a Language,
    template: &'a Template,
    /// For each variable.
    phrases: Vec<Phrase>,
    premise: Expr,
}

/// An atom, with the guards that it needs.
struct Worded {
    formula: Expr,
    phrase: Phrase,
    denial: Phrase,
}

impl Writer<'_> {
    fn form(&self, at: u8) -> &Form {
        &self.template.terms[usize::from(at)].form
    }

    /// Notes the guards that it needs and the binders do not give, the inner ones first.
    fn phrase(&self, form: &Form, guards: &mut Vec<(Expr, Phrase)>) -> Phrase {
        match form {
            Form::Variable(at) => self.phrases[*at].clone(),
            Form::Number(number) => Phrase::from(number.to_string().as_str()),
            Form::Apply(schema, args) => {
                let reading = &self.language.schemas[*schema].reading;
                let phrases = args.iter().map(|arg| self.phrase(self.form(*arg), guards).enclosed()).collect_vec();
                let terms = args.iter().map(|arg| self.template.expr(self.language, self.form(*arg))).collect_vec();
                let fill = |hole| reading.params.iter().position(|var| var.id == hole).map(|at| phrases[at].clone());
                for (formula, phrase) in reading.guards.iter().filter_map(|it| Some((&it.formula, it.phrase.as_ref()?)))
                {
                    let formula = formula.with(&reading.params, &terms);
                    let is_known = formula.conjuncts().iter().all(|part| self.premise.conjuncts().contains(part));
                    if !is_known && guards.iter().all(|(known, _)| *known != formula) {
                        guards.push((formula, phrase.filled(&fill)));
                    }
                }
                reading.phrase.filled(&fill)
            }
            Form::Sum(a, b) => {
                Phrase::of("$ + $", &[&self.phrase(self.form(*a), guards), &self.phrase(self.form(*b), guards)])
            }
            Form::Equal(..) | Form::Less(..) => self.comparison(form, true, guards),
        }
    }

    fn comparison(&self, form: &Form, truth: bool, guards: &mut Vec<(Expr, Phrase)>) -> Phrase {
        let notation = self.language.notation;
        let (signs, a, b) = match form {
            Form::Equal(a, b) => (notation.either(["$ # $", "$ = $"], ["$ != $", "$ == $"]), a, b),
            Form::Less(a, b) if matches!(self.form(*a), Form::Number(_)) => (["$ <= $", "$ > $"], b, a),
            Form::Less(a, b) => (["$ >= $", "$ < $"], a, b),
            _ => return notation.not(&self.phrase(form, guards)),
        };
        Phrase::of(
            signs[usize::from(truth)],
            &[&self.phrase(self.form(*a), guards), &self.phrase(self.form(*b), guards)],
        )
    }

    fn atom(&self, form: &Form) -> Worded {
        let (notation, mut guards) = (self.language.notation, Vec::new());
        let (core, denial) = (self.phrase(form, &mut guards), self.comparison(form, false, &mut Vec::new()));
        let (formulas, mut phrases): (Vec<_>, Vec<_>) = guards.into_iter().unzip();
        let formula = Expr::all(formulas).and(&self.template.expr(self.language, form));
        if phrases.is_empty() {
            return Worded { formula, phrase: core, denial };
        }
        phrases.push(core);
        let phrase = notation.all(&phrases).enclosed();
        Worded { formula, denial: notation.not(&phrase), phrase }
    }
}

impl Clause<'_> {
    pub fn has_quotation(&self) -> bool {
        self.literals.iter().any(|(atom, _)| self.template.atoms[*atom].has_quotation)
    }

    pub fn written(&self, language: &Language, taken: &HashSet<String>) -> (Expr, String) {
        let (template, mut steps, mut phrases) = (self.template, Vec::new(), Vec::new());
        for binder in &template.binders {
            let collection = &language.binders[*binder].collection;
            let (holes, first) =
                (collection.steps.iter().filter_map(Step::hole).collect_vec(), FIRST_HOLE + steps.len() as u32);
            let fill = |hole| holes.iter().position(|own| *own == hole).map(|at| Phrase::hole(first + at as u32));
            steps.extend(collection.steps.iter().map(|step| step.filled(&fill)));
            phrases.extend(collection.parts.iter().map(|part| part.filled(&fill)));
        }
        let writer = Writer { language, template, phrases, premise: template.premise(language) };
        let atoms = self.literals.iter().map(|(atom, truth)| (writer.atom(&template.atoms[*atom].form), *truth));
        let (mut holding, failing): (Vec<_>, Vec<_>) = atoms.partition(|(_, truth)| *truth);
        let exception = holding.iter().chain(&failing).map(|(atom, truth)| atom.formula.equals(&Expr::bool(*truth)));
        let formula = Expr::exists(&template.vars(), &writer.premise.and(&Expr::all(exception))).not();
        let mut conclusions = failing.into_iter().map(|(atom, _)| atom.phrase).collect_vec();
        if conclusions.is_empty() {
            conclusions.extend(holding.pop().map(|(atom, _)| atom.denial));
        }
        let premises = holding.into_iter().map(|(atom, _)| atom.phrase).collect_vec();
        (formula, named(&language.notation.forall(&steps, &premises, &conclusions), &steps, taken))
    }
}

/// A bound name starts like its set.
fn named(phrase: &Phrase, steps: &[Step], taken: &HashSet<String>) -> String {
    let mut names: FxHashMap<u32, String> = FxHashMap::default();
    phrase.text(&mut |hole| {
        let set = steps.iter().find_map(|step| match step {
            Step::Each { hole: own, set, .. } if *own == hole => Some(set.text(&mut |_| String::new())),
            _ => None,
        });
        let initial = set.and_then(|set| set.trim_start_matches("DOMAIN").chars().find(char::is_ascii_alphabetic));
        let initial = initial.unwrap_or('x').to_ascii_lowercase();
        let mut options = (1..).map(|number| if number == 1 { initial.into() } else { format!("{initial}{number}") });
        let free = options.find(|name| !taken.contains(name) && !names.values().contains(name)).unwrap_or_default();
        names.entry(hole).or_insert(free).clone()
    })
}
