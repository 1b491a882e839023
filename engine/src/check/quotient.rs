//! Whether liveness can be checked under the declared symmetry, and how a permutation moves the atoms.
//!
//! The declaration is not taken on trust. A term is symmetric if no permutation changes a constant in it, and nothing
//! in it goes by the order or the names of values. An atom is such a term with values for its bound names, and its
//! image is the same term with the images of the values.

use primed_explorer::{Closed, Parts, symmetry};
use primed_interp::{Form, Machine, Quantifier, Slot, Term, World};
use primed_liveness::{Relabelling, Symmetry, can_track};
use primed_model::Builtin;
use primed_state::{Group, Permutation};
use primed_text::{Diagnostic, Span};
use primed_value::{Value, set};
use rustc_hash::FxHashMap;

use super::options::CheckOptions;
use super::symmetry::{TermSearch, mover};
use crate::report::codes;

/// Why a check that needs the graph does without the symmetry.
pub enum Obstacle {
    /// There is no symmetry, or no need for the graph.
    None,
    Request(&'static str),
    /// A term that may not be symmetric, or a predicate whose image is missing.
    Asymmetry(Span),
    Unproved,
}

impl Obstacle {
    pub fn note(&self, world: &World) -> Option<Diagnostic> {
        let declared = world.model.program[world.model.symmetry.as_ref()?.expr].span;
        let note = |reason: &str| {
            Diagnostic::note(codes::SYMMETRY_OFF, format!("the symmetry is not used, since {reason}"))
                .label(declared, "switched off")
        };
        let help = "to use it, check safety alone";
        Some(match self {
            Self::None => return None,
            Self::Request(reason) => note(reason).help(help),
            Self::Asymmetry(span) => note("the model may tell its values apart").label(*span, "here").help(help),
            Self::Unproved => note("liveness could not be shown with it"),
        })
    }
}

/// The atoms on states, or those on steps.
struct Atoms {
    all: Vec<Closed>,
    numbers: FxHashMap<(Term, Vec<Value>), u32>,
}

impl Atoms {
    fn new(all: &[Closed]) -> Self {
        let key = |atom: &Closed| (atom.term.clone(), atom.bindings.iter().map(|(_, value)| value.clone()).collect());
        Self { all: all.to_vec(), numbers: all.iter().map(key).zip(0..).collect() }
    }

    /// Fails with an atom whose image is none of them.
    fn images(&self, group: &Group, permutation: &Permutation) -> Result<Vec<u32>, Span> {
        let image = |atom: &Closed| {
            let values = atom.bindings.iter().map(|(_, value)| group.permute(value, permutation)).collect();
            self.numbers.get(&(atom.term.clone(), values)).copied().ok_or(atom.term.span)
        };
        self.all.iter().map(image).collect()
    }
}

pub struct Quotient {
    group: Group,
    states: Atoms,
    steps: Atoms,
    generators: Vec<Relabelling>,
}

/// Whether a predicate can be evaluated only if the name stands for an integer, as in the usual maximum of a set.
fn compares(predicate: &Term, name: &[Slot]) -> bool {
    use Builtin::{Greater, GreaterEq, Less, LessEq};
    match &predicate.bare().form {
        Form::Bind(Quantifier::Forall, _, body) | Form::Scope(_, body) | Form::Shared(body, _) => compares(body, name),
        Form::Op(Less | LessEq | Greater | GreaterEq, sides) => {
            sides.iter().any(|side| matches!(side.bare().form, Form::Slot(slot, _) if name == [slot]))
        }
        _ => false,
    }
}

/// The variables that an action takes for sequences.
fn sequences(m: &mut Machine, action: &Term) -> Vec<usize> {
    use Builtin::{Append, Head, Len, SubSeq, Tail};
    let mut all = Vec::new();
    TermSearch::default().find(m, action, &mut |_, term, _| {
        if let Form::Op(Append | Head | Len | SubSeq | Tail, args) = &term.form
            && let Form::Var(variable) = args[0].bare().form
        {
            all.push(variable);
        }
        None::<()>
    });
    all
}

struct Inspector<'a> {
    group: &'a Group,
    sequences: Vec<usize>,
}

impl Inspector<'_> {
    fn moves(&self, value: &Value) -> bool {
        mover(self.group, &self.group.generators, value).is_some()
    }

    /// Whether no permutation changes any element of a set, so that their order is the same in every image.
    fn has_fixed_elements(&self, m: &mut Machine, set: &Term) -> bool {
        match &set.bare().form {
            Form::Op(Builtin::Interval, _) => true,
            Form::Op(Builtin::Domain, args) if let Form::Var(variable) = args[0].bare().form => {
                self.sequences.contains(&variable)
            }
            Form::Bind(Quantifier::Filter, binders, _) => self.has_fixed_elements(m, &binders[0].domain),
            _ => {
                let value = set.is_constant().then(|| m.compiler().peek(set)).flatten().filter(Value::is_listed);
                value.is_some_and(|value| {
                    set::items(&value).is_ok_and(|items| !items.iter().any(|item| self.moves(item)))
                })
            }
        }
    }

    /// Whether the term's own operator may go by the order or the names of model values.
    fn tells_apart(&self, m: &mut Machine, term: &Term) -> bool {
        use Builtin::{ChooseSome, Fingerprint, FoldSet, Format, SetToSeq, ToJson, ToString};
        match &term.form {
            Form::Bind(Quantifier::Choose, binders, body) => {
                !compares(body, binders[0].target.slots()) && !self.has_fixed_elements(m, &binders[0].domain)
            }
            Form::Op(ChooseSome | FoldSet | SetToSeq, args) => {
                !args.last().is_some_and(|set| self.has_fixed_elements(m, set))
            }
            // What it calls cannot be gone through.
            Form::Call(call) => call.function.is_none() && m.world.model.program[call.def].recursive,
            form => matches!(form, Form::Op(Fingerprint | Format | ToJson | ToString, _)),
        }
    }
}

/// Fails with the first place that may break the symmetry of the steps or of what is checked. The initial states need
/// not be symmetric: a quotient then stands for more behaviours than there are.
fn require_symmetric(m: &mut Machine, parts: &Parts, group: &Group) -> Result<(), Span> {
    let inspector =
        Inspector { group, sequences: parts.steps.iter().flat_map(|steps| sequences(m, &steps.next)).collect() };
    let mut breaks = |m: &mut Machine, term: &Term, value: Option<&Value>| {
        value.map_or_else(|| inspector.tells_apart(m, term), |value| inspector.moves(value)).then_some(term.span)
    };
    let safety = [&parts.invariants, &parts.initially, &parts.on_steps];
    let safety = safety.map(|all| all.iter().map(|property| property.predicate.clone()).collect());
    let others = [&parts.constraints, &parts.action_constraints, &parts.state_labels, &parts.step_labels];
    let (next, mut search) =
        (parts.steps.iter().map(|steps| steps.next.clone().into()).collect(), TermSearch::default());
    for predicates in others.into_iter().chain(&safety).chain([&next]) {
        predicates.iter().find_map(|predicate| search.find(m, &predicate.term, &mut breaks)).map_or(Ok(()), Err)?;
        let atoms = Atoms::new(predicates);
        group.generators.iter().try_for_each(|generator| atoms.images(group, generator).map(drop))?;
    }
    Ok(())
}

pub type Planner = fn(&mut Machine, &Parts, &CheckOptions) -> Result<Quotient, Obstacle>;

/// For a second search, after a quotient has not decided.
pub fn forgo(_: &mut Machine, _: &Parts, _: &CheckOptions) -> Result<Quotient, Obstacle> {
    Err(Obstacle::Unproved)
}

pub fn plan(m: &mut Machine, parts: &Parts, options: &CheckOptions) -> Result<Quotient, Obstacle> {
    let (world, checkpointing) = (m.world.clone(), &options.checkpointing);
    let obstacles = [
        (
            !parts.branching.is_empty() || !options.always_reachable.is_empty(),
            "it can change what is reachable from a state",
        ),
        (world.model.view.is_some(), "with a view it can change a liveness verdict"),
        (world.uses.order || world.uses.printing, "the spec has effects, which a second search would repeat"),
        (checkpointing.save.is_some() || checkpointing.resume.is_some(), "a checkpoint for liveness needs every state"),
    ];
    match obstacles.into_iter().find(|(applies, _)| *applies) {
        Some((_, reason)) => return Err(Obstacle::Request(reason)),
        None if parts.liveness.is_empty() => return Err(Obstacle::None),
        None => {}
    }
    // The search reports a symmetry that cannot be evaluated.
    let group = m.quietly(symmetry).filter(|group| !group.is_trivial()).ok_or(Obstacle::None)?;
    require_symmetric(m, parts, &group).map_err(Obstacle::Asymmetry)?;
    let (states, steps) = (Atoms::new(&parts.state_labels), Atoms::new(&parts.step_labels));
    let mut quotient = Quotient { group, states, steps, generators: Vec::new() };
    let generators = quotient.group.generators.iter().map(|generator| quotient.images(generator));
    quotient.generators = generators.collect::<Result<_, _>>().map_err(Obstacle::Asymmetry)?;
    let are_distinct = [&quotient.states, &quotient.steps].iter().all(|atoms| atoms.numbers.len() == atoms.all.len());
    match are_distinct && parts.violations().iter().all(|formula| can_track(formula, &quotient.generators)) {
        true => Ok(quotient),
        false => Err(Obstacle::Request("a temporal formula speaks of too many of its values at once")),
    }
}

impl Quotient {
    fn images(&self, permutation: &Permutation) -> Result<Relabelling, Span> {
        Ok(Relabelling {
            states: self.states.images(&self.group, permutation)?,
            steps: self.steps.images(&self.group, permutation)?,
        })
    }

    fn label_words(&self) -> usize {
        self.steps.all.len().div_ceil(64)
    }

    /// Of an edge's labels and its permutation.
    pub fn step_bits(&self) -> usize {
        64 * (self.label_words() + self.group.atoms.len().div_ceil(8))
    }
}

impl Symmetry for Quotient {
    fn generators(&self) -> &[Relabelling] {
        &self.generators
    }

    fn permutation<'a>(&self, labels: &'a [u64]) -> &'a [u64] {
        &labels[self.label_words()..]
    }

    fn relabelling(&self, permutation: &[u64]) -> Relabelling {
        let permutation = permutation.iter().flat_map(|word| word.to_le_bytes()).take(self.group.atoms.len()).collect();
        self.images(&permutation).expect("the generators map atoms to atoms, so all permutations do")
    }
}
