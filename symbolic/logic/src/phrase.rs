//! Text in the spec's language, with holes for variables.

use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Piece {
    Text(Rc<str>),
    Hole(u32),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Phrase(Vec<Piece>);

/// One part of a quantifier's head.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// The hole is each member of the set. `is_total` says that the set has all values of the hole's sort.
    Each {
        hole: u32,
        set: Phrase,
        is_total: bool,
    },
    Where(Phrase),
    /// The subject is a variant with this tag, and the hole is its payload.
    Match {
        hole: u32,
        subject: Phrase,
        tag: String,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Notation {
    #[default]
    Tla,
    Quint,
}

impl From<&str> for Phrase {
    fn from(text: &str) -> Self {
        Self(vec![Piece::Text(text.into())])
    }
}

impl Phrase {
    pub fn hole(id: u32) -> Self {
        Self(vec![Piece::Hole(id)])
    }

    /// The form, with the next part in the place of each `$`.
    pub fn of(form: &str, parts: &[&Phrase]) -> Self {
        let mut pieces = Vec::new();
        for (at, text) in form.split('$').enumerate() {
            pieces.extend((!text.is_empty()).then(|| Piece::Text(text.into())));
            pieces.extend(parts.get(at).into_iter().flat_map(|part| part.0.iter().cloned()));
        }
        Self(pieces)
    }

    pub fn join(parts: &[Phrase], between: &str) -> Self {
        Self(parts.iter().map(|part| part.0.clone()).collect::<Vec<_>>().join(&Piece::Text(between.into())))
    }

    pub fn filled(&self, fill: &dyn Fn(u32) -> Option<Phrase>) -> Self {
        let each = |piece: &Piece| match piece {
            Piece::Hole(id) if let Some(filling) = fill(*id) => filling.0,
            _ => vec![piece.clone()],
        };
        Self(self.0.iter().flat_map(each).collect())
    }

    /// With one sign in the place of another.
    pub fn replacing(&self, old: &str, new: &str) -> Self {
        let each =
            |piece: &Piece| if *piece == Piece::Text(old.into()) { Piece::Text(new.into()) } else { piece.clone() };
        Self(self.0.iter().map(each).collect())
    }

    pub fn holes(&self) -> impl Iterator<Item = u32> {
        self.0.iter().filter_map(|piece| if let Piece::Hole(id) = piece { Some(*id) } else { None })
    }

    pub fn text(&self, name: &mut dyn FnMut(u32) -> String) -> String {
        let each = |piece: &Piece| match piece {
            Piece::Text(text) => text.to_string(),
            Piece::Hole(id) => name(*id),
        };
        self.0.iter().map(each).collect()
    }

    /// In parentheses, unless no operator could take it apart.
    pub fn enclosed(&self) -> Self {
        if self.is_tight() { self.clone() } else { Self::of("($)", &[self]) }
    }

    fn is_tight(&self) -> bool {
        let (mut depth, mut is_quoted) = (0, false);
        let is_loose = |c: char| {
            is_quoted ^= c == '"';
            if !is_quoted {
                depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
            }
            depth == 0 && !is_quoted && " ~-".contains(c)
        };
        let text = self.text(&mut |_| "x".to_owned()).replace("<<", "(").replace(">>", ")");
        !text.chars().any(is_loose)
    }
}

impl Step {
    pub fn filled(&self, fill: &dyn Fn(u32) -> Option<Phrase>) -> Self {
        let renamed = |hole: &u32| fill(*hole).and_then(|name| name.holes().next()).unwrap_or(*hole);
        match self {
            Self::Each { hole, set, is_total } => {
                Self::Each { hole: renamed(hole), set: set.filled(fill), is_total: *is_total }
            }
            Self::Where(condition) => Self::Where(condition.filled(fill)),
            Self::Match { hole, subject, tag } => {
                Self::Match { hole: renamed(hole), subject: subject.filled(fill), tag: tag.clone() }
            }
        }
    }

    pub fn hole(&self) -> Option<u32> {
        match self {
            Self::Each { hole, .. } | Self::Match { hole, .. } => Some(*hole),
            Self::Where(_) => None,
        }
    }
}

impl Notation {
    pub fn either<T>(self, tla: T, quint: T) -> T {
        if self == Self::Tla { tla } else { quint }
    }

    pub fn equal(self, a: &Phrase, b: &Phrase) -> Phrase {
        Phrase::of(self.either("$ = $", "$ == $"), &[a, b])
    }

    pub fn member(self, item: &Phrase, set: &Phrase) -> Phrase {
        self.either(Phrase::of("$ \\in $", &[item, set]), Phrase::of("$.contains($)", &[&set.enclosed(), item]))
    }

    /// Turns the one comparison at the top of a fact into its opposite, if there is no other operator there.
    fn opposite(self, fact: &Phrase) -> Option<Phrase> {
        let signs = self.either(
            [(" = ", " # "), (" # ", " = "), (" \\in ", " \\notin ")],
            [(" == ", " != "), (" != ", " == "), ("", "")],
        );
        let without = |at: usize| Phrase([&fact.0[..at], &fact.0[at + 1..]].concat());
        fact.0.iter().enumerate().find_map(|(at, piece)| {
            let (_, opposite) = signs.iter().find(|(sign, _)| *piece == Piece::Text((*sign).into()))?;
            (!fact.is_tight() && without(at).is_tight())
                .then(|| Phrase([&fact.0[..at], &[Piece::Text((*opposite).into())], &fact.0[at + 1..]].concat()))
        })
    }

    pub fn not(self, fact: &Phrase) -> Phrase {
        if let Some(opposite) = self.opposite(fact) {
            return opposite;
        }
        self.either(Phrase::of("~$", &[&fact.enclosed()]), Phrase::of("not($)", &[fact]))
    }

    pub fn all(self, facts: &[Phrase]) -> Phrase {
        if facts.is_empty() {
            self.either("TRUE", "true").into()
        } else {
            Phrase::join(facts, self.either(" /\\ ", " and "))
        }
    }

    pub fn size(self, set: &Phrase) -> Phrase {
        self.either(Phrase::of("Cardinality($)", &[set]), Phrase::of("$.size()", &[&set.enclosed()]))
    }

    pub fn filter(self, hole: u32, set: &Phrase, condition: &Phrase) -> Phrase {
        let name = &Phrase::hole(hole);
        let tla = Phrase::of("{$ \\in $ : $}", &[name, set, condition]);
        self.either(tla, Phrase::of("$.filter($ => $)", &[&set.enclosed(), name, condition]))
    }

    /// That the facts all hold for some values of the steps' holes.
    pub fn exists(self, steps: &[Step], facts: &[Phrase]) -> Phrase {
        let mut facts = facts.to_vec();
        for step in steps.iter().rev() {
            match step {
                Step::Where(condition) => facts.insert(0, condition.clone()),
                _ => facts = vec![self.bind(step, false, &self.all(&facts))],
            }
        }
        self.all(&facts)
    }

    /// That the premises imply one of the conclusions, for all values of the steps' holes.
    pub fn forall(self, steps: &[Step], premises: &[Phrase], conclusions: &[Phrase]) -> Phrase {
        let conditions = steps.iter().filter_map(|step| if let Step::Where(it) = step { Some(it) } else { None });
        // Only in TLA+ can a later set need an earlier condition, and there the condition must come first.
        let last_binder = steps.iter().rposition(|step| step.hole().is_some()).unwrap_or(0);
        let needs = |at: usize, condition: &Phrase| {
            let is_read = |hole| {
                steps[at..]
                    .iter()
                    .any(|step| matches!(step, Step::Each { set, .. } if set.holes().any(|own| own == hole)))
            };
            condition.holes().any(is_read) || condition.holes().next().is_none()
        };
        let is_early = |at: usize| matches!(&steps[at], Step::Where(it) if at < last_binder && needs(at, it));
        let early: Vec<&Step> = (0..steps.len()).filter(|at| is_early(*at)).map(|at| &steps[at]).collect();
        let late = conditions.filter(|condition| !early.contains(&&Step::Where((*condition).clone())));
        let premises: Vec<Phrase> = late.chain(premises).cloned().collect();
        let implies = self.either("$ => $", "$ implies $");
        let conclusion = Phrase::join(conclusions, self.either(" \\/ ", " or "));
        let mut body = match (&premises[..], conclusions) {
            (_, []) => self.not(&self.all(&premises)),
            ([], _) => conclusion,
            _ => Phrase::of(implies, &[&self.all(&premises), &conclusion]),
        };
        for (at, step) in steps.iter().enumerate().rev() {
            match step {
                Step::Where(condition) if is_early(at) => body = Phrase::of(implies, &[condition, &body.enclosed()]),
                Step::Where(_) => {}
                _ => body = self.bind(step, true, &body),
            }
        }
        body
    }

    fn bind(self, step: &Step, is_universal: bool, body: &Phrase) -> Phrase {
        match (step, self) {
            (Step::Each { hole, set, .. }, Self::Tla) => {
                let form = if is_universal { "\\A $ \\in $ : $" } else { "(\\E $ \\in $ : $)" };
                Phrase::of(form, &[&Phrase::hole(*hole), set, body])
            }
            (Step::Each { hole, set, .. }, Self::Quint) => {
                let form = if is_universal { "$.forall($ => $)" } else { "$.exists($ => $)" };
                Phrase::of(form, &[&set.enclosed(), &Phrase::hole(*hole), body])
            }
            (Step::Match { hole, subject, tag }, _) => {
                let form = format!("(match $ {{ | $($) => $ | _ => {is_universal} }})");
                Phrase::of(&form, &[subject, &tag.as_str().into(), &Phrase::hole(*hole), body])
            }
            (Step::Where(_), _) => body.clone(),
        }
    }
}
