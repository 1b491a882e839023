//! A program's meaning depends on its tokens alone, and is the one that Quint's parser gives it.

mod generator;
mod show;

use generator::Generator;
use show::declarations;

#[test]
fn spacing_comments_and_separators_change_nothing() {
    for seed in 0..1500 {
        let mut generator = Generator::new(seed);
        let (words, meanings) = generator.module();
        let text = generator.laid_out(&words);
        assert_eq!(declarations(&text), Ok(meanings), "seed {seed}:\n{text}");
    }
}

/// The readings are those of Quint 0.35.
#[test]
fn a_definition_goes_on_for_as_long_as_the_rest_can_be_read() {
    for (body, meaning) in [
        ("val y = x - 1 - 2", "{val y = isub(x 1); iuminus(2)}"),
        ("val y = x ( y , 1 )", "{val y = x; Tup(y 1)}"),
        ("val y = x ( 1 ) ( y )", "{val y = x(1); y}"),
        ("val y = x [ 1 ] [ y ]", "{val y = nth(x 1); List(y)}"),
        ("val y = x ( 1 ) - y", "{val y = x(1); iuminus(y)}"),
        ("val y = x and { y }", "{val y = x; and(y)}"),
        ("val y = x and { y } z", "{val y = and(x y); z}"),
        ("val y = x iff ( y , z )", "{val y = x; iff(y z)}"),
        ("val y = x ( a ) => a - 1", "{val y = x; (a => isub(a 1))}"),
        ("val y = val z = x - 1 - 2", "{val y = {val z = x; iuminus(1)}; iuminus(2)}"),
        ("if ( c ) val y = x - y else - 1", "ite(c {val y = x; iuminus(y)} iuminus(1))"),
        ("def f ( a ) = a ( f )", "{def f = (a => a); f}"),
        ("val invariant = 1 invariant", "{val invariant = 1; invariant}"),
    ] {
        for gap in [" ", "\n", " /* - */ "] {
            let text = format!("module m {{ val v = {{ {} }} }}", body.replace(' ', gap));
            assert_eq!(declarations(&text), Ok(vec![format!("val v = {meaning}")]), "{text}");
        }
    }
}

#[test]
fn words_may_touch_where_quint_lets_them() {
    let read = |body: &str| declarations(&format!("module m{{{body}}}")).map(|all| all.join(", "));
    assert_eq!(read("val a=if(b)1else 2val c=M/*/*/::x"), Ok("val a = ite(b 1 2), val c = M::x".into()));
    assert!(read("val a = 1e5").is_err());
    assert!(read("val a = invariant b = true; b").is_err());
}
