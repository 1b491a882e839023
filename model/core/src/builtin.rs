//! The primitives. Library modules reach them by name, and define the rest in TLA+.

/// Arguments come in the order shown. `op(..)` marks one that is a [`Lambda`](crate::ExprKind::Lambda).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString, strum::IntoStaticStr)]
pub enum Builtin {
    /// Any number of arguments. Also Quint's `all`.
    And,
    /// Any number of arguments. Also Quint's `any`.
    Or,
    Not,
    Implies,
    Iff,
    Eq,
    NotEq,

    Add,
    Sub,
    Mul,
    Neg,
    Pow,
    /// TLA+'s `\div`.
    FloorDiv,
    /// TLA+'s `%`.
    FloorMod,
    /// Quint's `/`.
    TruncDiv,
    /// Quint's `%`.
    TruncMod,
    Less,
    LessEq,
    Greater,
    GreaterEq,
    BitAnd,
    BitOr,
    BitXor,

    Booleans,
    Naturals,
    Integers,
    Strings,
    /// TLC's `Any`, which contains everything.
    Anything,
    /// `{a, b}`
    Set,
    /// `a..b`
    Interval,
    /// `x \in S`
    In,
    NotIn,
    SubsetEq,
    Union,
    Intersect,
    Difference,
    /// `UNION S`
    Flatten,
    PowerSet,
    /// `(k, S)`: the subsets with `k` elements.
    KSubsets,
    /// `A \X B \X C`, and Quint's `tuples`.
    Product,
    /// `[S -> T]`
    FunctionSet,
    /// `Seq(S)`, and Quint's `allLists`.
    Sequences,
    Cardinality,
    IsFinite,
    /// `(S)`: the elements in order, as a sequence.
    SetToSeq,
    /// `(op(accumulator, element), start, S)`, in the order of the elements.
    FoldSet,
    /// `(S)`: all bijections of `S`.
    Permutations,

    /// `<<a, b>>`, and Quint's `(a, b)`.
    Tuple,
    /// `(f, key)`: a function, a map, a record at a `Str`, or a tuple or sequence counted from 1.
    Apply,
    /// Also Quint's `keys` and `fieldNames`.
    Domain,
    /// `key :> value`
    Singleton,
    /// `f @@ g`
    Merge,
    /// The sum of two bags. The third argument is its value if they are not both bags.
    BagPlus,
    /// The same for their difference.
    BagMinus,
    Len,
    Head,
    Tail,
    Append,
    /// Of sequences, lists or strings.
    Concat,
    /// `(s, from, to)`, counted from 1, both included.
    SubSeq,
    /// `(s, op(element))`
    SelectSeq,
    /// `(s, op(a, b))`: a stable sort, where `op` says that `a` goes first.
    SortSeq,
    /// `(op(accumulator, element), start, s)`
    FoldLeft,
    /// `(op(element, accumulator), s, start)`
    FoldRight,

    /// Quint's `[a, b]`. This and the following primitives of Quint count from 0.
    List,
    /// `(list, index)`
    Nth,
    /// `(list, index, value)`
    ReplaceAt,
    /// `(list, start, end)`
    Slice,
    /// `(start, end)`, as a list without `end`.
    Range,
    Indices,
    /// `(S, length)`
    ListsUpTo,
    /// `(pair, pair, ..)`
    Map,
    /// `(S)`, a set of pairs.
    SetToMap,
    /// `(map, key, value)`
    Put,
    OnlyElement,
    /// `(S)`: the first element.
    ChooseSome,

    Prime,
    Unchanged,
    Enabled,
    /// `A \cdot B`
    Compose,
    /// `(A, v)`: `[A]_v` and `orKeep`.
    StepOrStutter,
    /// `(A, v)`: `<<A>>_v` and `mustChange`.
    ChangingStep,
    Always,
    Eventually,
    LeadsTo,
    /// `F -+-> G`
    Guarantees,
    /// `(A, v)`, or `(A, v, B, w)` where it is enabled if `<<B>>_w` is.
    WeakFair,
    /// Like `WeakFair`.
    StrongFair,
    /// CTL's `AX`. It and the next seven occur only in [`Model::ctl`](crate::Model::ctl).
    AllNext,
    AllEventually,
    AllAlways,
    AllUntil,
    SomeNext,
    SomeEventually,
    SomeAlways,
    SomeUntil,
    /// `(x, e)`: under an `ENABLED` of an instance, its variable that `e` is substituted for. Unprimed it is `e`.
    /// Primed it is the primed variable `x`, which is no part of the state.
    Mapped,

    /// `(A, B)`
    Then,
    /// `(count, op(index))`
    Reps,
    /// `(A, condition)`
    Expect,
    /// `(A)`
    Fail,
    /// `(condition)` in Quint, `(condition, message)` in TLA+.
    Assert,
    /// `(message, e)`: whether evaluating `e` fails.
    AssertError,
    /// `(e)`: whether evaluating `e` succeeds.
    Evaluates,
    /// `(message)`: fails with that string, pointing at the user's call of the library operator.
    Raise,
    /// `(shown, result)`
    Print,
    /// `(message, value)`: Quint's `q::debug`.
    Debug,
    /// `(e)`: `e` as a plain value, on which an action does not branch or assign. Also `TLCEval`.
    Force,
    ToString,
    /// `(e)`: one of `"boolean"`, `"integer"`, `"string"`, `"model value"`, `"set"` and `"function"`.
    KindOf,
    /// `(e)`: a 31-bit hash of the value.
    Fingerprint,
    /// `(name)`
    ModelValue,
    /// `(string)`
    ParseInt,
    /// `(string, separator)`
    SplitString,
    /// `(template, arguments)`: each `%s` or `%1$s` replaced, strings without their quotes.
    Format,

    /// `(register)`: a number or a name such as `"level"`.
    GetRegister,
    /// `(register, default)`
    GetRegisterOr,
    /// `(register, value)`
    SetRegister,
    /// `TLCExt!Trace`
    Trace,
    /// `TLCExt!CounterExample`
    CounterExample,
    /// Seconds since 1970.
    Time,
    /// `(S)`. Also a `oneOf` that is not bound by `nondet`.
    RandomElement,
    /// `(k, S)`
    RandomSubset,
    /// `(k, average size, S)`
    RandomSetOfSubsets,

    /// `(value)`: JSON text.
    ToJson,
    /// `(text)`
    FromJson,
    /// `(text)`: the sequence of the JSON values in a text.
    FromJsonLines,
    /// `(path)`: the text of a file.
    ReadFile,
    /// `(path)`
    FileExists,
    /// `(path, text)`
    WriteFile,
    /// `(path, text)`
    AppendFile,
    /// `(path, value)`: any value, in a format that only `ReadValue` reads.
    WriteValue,
    /// `(path)`
    ReadValue,
    /// The environment, as a record of strings. With `(name)`, only that variable of it.
    Environment,
    /// `(environment, command)`: a record of `exitValue`, `stdout` and `stderr`. Needs `--allow-exec`.
    Exec,
}

impl Builtin {
    const CTL: [(&str, Self, usize); 8] = [
        ("AX", Self::AllNext, 1),
        ("AF", Self::AllEventually, 1),
        ("AG", Self::AllAlways, 1),
        ("AU", Self::AllUntil, 2),
        ("EX", Self::SomeNext, 1),
        ("EF", Self::SomeEventually, 1),
        ("EG", Self::SomeAlways, 1),
        ("EU", Self::SomeUntil, 2),
    ];

    /// The operator of CTL with this name, and its arity.
    pub fn of_ctl(name: &str) -> Option<(Self, usize)> {
        Self::CTL.iter().find(|(own, ..)| *own == name).map(|(_, operator, arity)| (*operator, *arity))
    }

    pub fn is_ctl(self) -> bool {
        Self::CTL.iter().any(|(_, own, _)| *own == self)
    }
}
