//! Temporal formulas over numbered labels.

/// A linear temporal formula over the labels of states and steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ltl {
    True,
    False,
    /// This state label holds at the position.
    State(u32),
    /// This step label holds on the edge that leaves the position.
    Step(u32),
    Not(Box<Ltl>),
    And(Vec<Ltl>),
    Or(Vec<Ltl>),
    Always(Box<Ltl>),
    Eventually(Box<Ltl>),
}

impl std::ops::Not for Ltl {
    type Output = Self;

    fn not(self) -> Self {
        Self::Not(Box::new(self))
    }
}

impl Ltl {
    pub fn always(self) -> Self {
        Self::Always(Box::new(self))
    }

    pub fn eventually(self) -> Self {
        Self::Eventually(Box::new(self))
    }

    /// Whether it is a Boolean combination of `[]<>p` and `<>[]p`, as all weak and strong fairness is.
    pub fn is_fairness(&self) -> bool {
        self.combines(&|part| match part {
            Self::Always(inner) => matches!(&**inner, Self::Eventually(body) if body.is_proposition()),
            Self::Eventually(inner) => matches!(&**inner, Self::Always(body) if body.is_proposition()),
            _ => false,
        })
    }

    fn is_proposition(&self) -> bool {
        self.combines(&|part| matches!(part, Self::State(_) | Self::Step(_)))
    }

    fn combines(&self, is_allowed: &dyn Fn(&Self) -> bool) -> bool {
        match self {
            Self::True | Self::False => true,
            Self::Not(inner) => inner.combines(is_allowed),
            Self::And(parts) | Self::Or(parts) => parts.iter().all(|part| part.combines(is_allowed)),
            _ => is_allowed(self),
        }
    }
}

/// The fairness of one action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fair {
    pub strength: Strength,
    /// A state label.
    pub enabled: u32,
    /// A step label.
    pub taken: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Strength {
    Weak,
    Strong,
}

impl Fair {
    /// The condition that has this [`Self::formula`].
    pub fn of(formula: &Ltl) -> Option<Self> {
        fn label(formula: &Ltl) -> Option<u32> {
            match formula {
                Ltl::State(label) | Ltl::Step(label) => Some(*label),
                Ltl::Not(inner) | Ltl::Always(inner) | Ltl::Eventually(inner) => label(inner),
                _ => None,
            }
        }
        let Ltl::Or(parts) = formula else { return None };
        let (enabled, taken) = (label(parts.first()?)?, label(parts.last()?)?);
        let both = [Strength::Weak, Strength::Strong].map(|strength| Self { strength, enabled, taken });
        both.into_iter().find(|fair| fair.formula() == *formula)
    }

    pub fn formula(self) -> Ltl {
        let disabled = !Ltl::State(self.enabled);
        let excused = match self.strength {
            Strength::Weak => disabled.eventually().always(),
            Strength::Strong => disabled.always().eventually(),
        };
        Ltl::Or(vec![excused, Ltl::Step(self.taken).eventually().always()])
    }
}

/// The paths from a state of which an operator of CTL speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Paths {
    All,
    Some,
}

/// A formula of computation tree logic over the labels of states.
///
/// Paths follow the next-state action, so they stutter only where that does, or where a state has no successor.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ctl {
    Atom(u32),
    Not(Box<Ctl>),
    /// The empty one is true.
    And(Vec<Ctl>),
    /// The empty one is false.
    Or(Vec<Ctl>),
    Next(Paths, Box<Ctl>),
    Eventually(Paths, Box<Ctl>),
    Always(Paths, Box<Ctl>),
    Until(Paths, Box<Ctl>, Box<Ctl>),
    /// The same as the formula inside. The number lets a counterexample say which part it is about.
    Numbered(u32, Box<Ctl>),
}

impl std::ops::Not for Ctl {
    type Output = Self;

    fn not(self) -> Self {
        Self::Not(Box::new(self))
    }
}
