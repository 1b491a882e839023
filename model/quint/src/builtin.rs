//! Quint's built-in operators and their types.

/// A type in a signature. `A` and `B` stand for any type.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    A,
    B,
    Int,
    Bool,
    Str,
    Set(&'static Shape),
    List(&'static Shape),
    Map(&'static Shape, &'static Shape),
    Pair(&'static Shape, &'static Shape),
    Operator(&'static [Shape], &'static Shape),
}

#[derive(Clone, Copy, Debug)]
pub enum Signature {
    /// A value, or an operator with a fixed number of parameters.
    Fixed(Shape),
    /// Any number of arguments of the first type, giving the second.
    Repeated(Shape, Shape),
    /// The type depends on the arguments as written, as for records and tuples.
    Structural,
}

impl Shape {
    fn text(self) -> String {
        match self {
            Self::A => "a".into(),
            Self::B => "b".into(),
            Self::Int => "int".into(),
            Self::Bool => "bool".into(),
            Self::Str => "str".into(),
            Self::Set(item) => format!("Set[{}]", item.text()),
            Self::List(item) => format!("List[{}]", item.text()),
            Self::Map(key, value) => format!("{} -> {}", key.text(), value.text()),
            Self::Pair(first, second) => format!("({}, {})", first.text(), second.text()),
            Self::Operator(params, result) => format!("({}) => {}", Self::list(params), result.text()),
        }
    }

    fn list(shapes: &[Self]) -> String {
        shapes.iter().map(|shape| shape.text()).collect::<Vec<_>>().join(", ")
    }
}

impl Signature {
    /// As an editor shows it.
    pub fn text(self, name: &str) -> String {
        match self {
            Self::Fixed(Shape::Operator(params, result)) => {
                format!("{name}({}): {}", Shape::list(params), result.text())
            }
            Self::Fixed(value) => format!("{name}: {}", value.text()),
            Self::Repeated(each, result) => format!("{name}({}...): {}", each.text(), result.text()),
            Self::Structural => format!("{name}(...)"),
        }
    }
}

macro_rules! builtins {
    ($($variant:ident $name:literal $signature:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Op {
            $($variant,)*
            /// An operator of CTL, with its arity. Only the text of `--ctl` has a name for it.
            Ctl(primed_model::Builtin, usize),
        }

        impl Op {
            pub const NAMES: &[&str] = &[$($name),*];

            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub fn signature(self) -> Signature {
                use Shape::*;
                use Signature::*;
                match self {
                    $(Self::$variant => const { $signature },)*
                    Self::Ctl(_, 1) => Self::Always.signature(),
                    Self::Ctl(..) => Self::LeadsTo.signature(),
                }
            }
        }
    };
}

macro_rules! takes {
    ($($param:expr),* => $result:expr) => { Fixed(Operator(&[$($param),*], &$result)) };
}

builtins! {
    Booleans "Bool" Fixed(Set(&Bool));
    Integers "Int" Fixed(Set(&Int));
    Naturals "Nat" Fixed(Set(&Int));

    Eq "eq" takes!(A, A => Bool);
    NotEq "neq" takes!(A, A => Bool);
    Not "not" takes!(Bool => Bool);
    Iff "iff" takes!(Bool, Bool => Bool);
    Implies "implies" takes!(Bool, Bool => Bool);
    And "and" Repeated(Bool, Bool);
    Or "or" Repeated(Bool, Bool);
    If "ite" takes!(Bool, A, A => A);

    Add "iadd" takes!(Int, Int => Int);
    Sub "isub" takes!(Int, Int => Int);
    Mul "imul" takes!(Int, Int => Int);
    Div "idiv" takes!(Int, Int => Int);
    Mod "imod" takes!(Int, Int => Int);
    Pow "ipow" takes!(Int, Int => Int);
    Neg "iuminus" takes!(Int => Int);
    Less "ilt" takes!(Int, Int => Bool);
    LessEq "ilte" takes!(Int, Int => Bool);
    Greater "igt" takes!(Int, Int => Bool);
    GreaterEq "igte" takes!(Int, Int => Bool);
    To "to" takes!(Int, Int => Set(&Int));

    SetOf "Set" Repeated(A, Set(&A));
    Exists "exists" takes!(Set(&A), Operator(&[A], &Bool) => Bool);
    Forall "forall" takes!(Set(&A), Operator(&[A], &Bool) => Bool);
    Filter "filter" takes!(Set(&A), Operator(&[A], &Bool) => Set(&A));
    SetMap "map" takes!(Set(&A), Operator(&[A], &B) => Set(&B));
    Fold "fold" takes!(Set(&A), B, Operator(&[B, A], &B) => B);
    In "in" takes!(A, Set(&A) => Bool);
    Contains "contains" takes!(Set(&A), A => Bool);
    Union "union" takes!(Set(&A), Set(&A) => Set(&A));
    Intersect "intersect" takes!(Set(&A), Set(&A) => Set(&A));
    Exclude "exclude" takes!(Set(&A), Set(&A) => Set(&A));
    SubsetEq "subseteq" takes!(Set(&A), Set(&A) => Bool);
    PowerSet "powerset" takes!(Set(&A) => Set(&Set(&A)));
    Flatten "flatten" takes!(Set(&Set(&A)) => Set(&A));
    AllLists "allLists" takes!(Set(&A) => Set(&List(&A)));
    AllListsUpTo "allListsUpTo" takes!(Set(&A), Int => Set(&List(&A)));
    OnlyElement "getOnlyElement" takes!(Set(&A) => A);
    ChooseSome "chooseSome" takes!(Set(&A) => A);
    OneOf "oneOf" takes!(Set(&A) => A);
    IsFinite "isFinite" takes!(Set(&A) => Bool);
    Size "size" takes!(Set(&A) => Int);

    MapOf "Map" Repeated(Pair(&A, &B), Map(&A, &B));
    Get "get" takes!(Map(&A, &B), A => B);
    Keys "keys" takes!(Map(&A, &B) => Set(&A));
    MapBy "mapBy" takes!(Set(&A), Operator(&[A], &B) => Map(&A, &B));
    SetToMap "setToMap" takes!(Set(&Pair(&A, &B)) => Map(&A, &B));
    SetOfMaps "setOfMaps" takes!(Set(&A), Set(&B) => Set(&Map(&A, &B)));
    Replace "set" takes!(Map(&A, &B), A, B => Map(&A, &B));
    ReplaceBy "setBy" takes!(Map(&A, &B), A, Operator(&[B], &B) => Map(&A, &B));
    Put "put" takes!(Map(&A, &B), A, B => Map(&A, &B));

    ListOf "List" Repeated(A, List(&A));
    Append "append" takes!(List(&A), A => List(&A));
    Concat "concat" takes!(List(&A), List(&A) => List(&A));
    Head "head" takes!(List(&A) => A);
    Tail "tail" takes!(List(&A) => List(&A));
    Length "length" takes!(List(&A) => Int);
    Nth "nth" takes!(List(&A), Int => A);
    Indices "indices" takes!(List(&A) => Set(&Int));
    ReplaceAt "replaceAt" takes!(List(&A), Int, A => List(&A));
    Slice "slice" takes!(List(&A), Int, Int => List(&A));
    Range "range" takes!(Int, Int => List(&Int));
    Select "select" takes!(List(&A), Operator(&[A], &Bool) => List(&A));
    FoldLeft "foldl" takes!(List(&A), B, Operator(&[B, A], &B) => B);
    FoldRight "foldr" takes!(List(&A), B, Operator(&[A, B], &B) => B);

    Record "Rec" Structural;
    Field "field" Structural;
    FieldNames "fieldNames" Structural;
    With "with" Structural;
    Tuple "Tup" Structural;
    Item "item" Structural;
    Tuples "tuples" Structural;
    Variant "variant" Structural;

    Assign "assign" takes!(A, A => Bool);
    All "actionAll" Repeated(Bool, Bool);
    Any "actionAny" Repeated(Bool, Bool);
    Then "then" takes!(Bool, Bool => Bool);
    Expect "expect" takes!(Bool, Bool => Bool);
    Reps "reps" takes!(Int, Operator(&[Int], &Bool) => Bool);
    Fail "fail" takes!(Bool => Bool);
    Assert "assert" takes!(Bool => Bool);
    Debug "q::debug" takes!(Str, A => A);
    Generate "apalache::generate" takes!(Int => A);

    Always "always" takes!(Bool => Bool);
    Eventually "eventually" takes!(Bool => Bool);
    LeadsTo "leadsTo" takes!(Bool, Bool => Bool);
    Next "next" takes!(A => A);
    Enabled "enabled" takes!(Bool => Bool);
    OrKeep "orKeep" takes!(Bool, A => Bool);
    MustChange "mustChange" takes!(Bool, A => Bool);
    WeakFair "weakFair" takes!(Bool, A => Bool);
    StrongFair "strongFair" takes!(Bool, A => Bool);
}

impl Op {
    /// The number of parameters when the operator is passed by name, or 0 for a value.
    pub fn arity(self) -> usize {
        match self.signature() {
            Signature::Fixed(Shape::Operator(params, _)) => params.len(),
            Signature::Fixed(_) => 0,
            Signature::Repeated(..) | Signature::Structural => 2,
        }
    }

    pub fn takes_operator_at(self, position: usize) -> bool {
        let Signature::Fixed(Shape::Operator(params, _)) = self.signature() else { return false };
        matches!(params.get(position), Some(Shape::Operator(..)))
    }
}
