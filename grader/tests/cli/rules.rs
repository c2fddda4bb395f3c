//! Tests the puzzle assignment's `[rules]`, which are checked against what the code really calls.

use std::fs;

use crate::harness::{Course, Outcome, assert_has, repository};

const BROKEN: &str = "rule_broken";

fn course(names: &[&str]) -> Course {
    let manifest = fs::read_to_string(repository().join("tests/puzzle/assignment.toml")).unwrap();
    let course = Course::of_checks(
        names,
        &format!("support = ['given.rs']\n{}", &manifest[manifest.find("[rules]").unwrap()..]),
    );
    course.write(
        "tests/work/given.rs",
        "pub fn has(x: &[i32]) -> bool { unsafe { x.get_unchecked(..).contains(&1) } }
        use std::task::{Context, Waker};
        pub fn poll(work: impl Future) { _ = std::pin::pin!(work).poll(&mut Context::from_waker(Waker::noop())) }
        pub fn once<T>(work: impl AsyncFnOnce() -> T) { poll(work()) }",
    );
    course
}

/// Grades a file in which each piece of code is a one-line function, named `f0`, `f1` and so on. A
/// piece may use a list `x`.
fn grade(pieces: &[&str], items: &str) -> Outcome {
    let names: Vec<_> = (0..pieces.len()).map(|number| format!("f{number}")).collect();
    let function = |(name, piece)| {
        format!("pub fn {name}() -> bool {{ let mut x = vec![1, 2, 3]; {{ {piece}; }} true }}\n")
    };
    let source: String = names.iter().zip(pieces).map(function).collect();
    course(&Vec::from_iter(names.iter().map(String::as_str))).grade(&(source + items))
}

#[track_caller]
fn assert_all(verdict: &str, pieces: &[&str], items: &str) {
    let tests = grade(pieces, items).tests();
    let wrong: Vec<_> =
        pieces.iter().zip(&tests).filter(|(_, test)| test["verdict"] != verdict).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn what_the_handout_forbids_is_refused() {
    #[rustfmt::skip]
    let pieces = [
        "x.contains(&1)", "x.get(0)", "x.sort()", "x.is_sorted()", "[x].concat()", "x.swap(0, 1)", "x.insert(0, 1)",
        "x.remove(0)", "x.reverse()", "x.retain(|_| true)", "x.dedup()", "x.windows(2)", "x.binary_search(&1)",
        "x.starts_with(&[1])", "x.iter().map(|n| n)", "x.iter().filter(|_| true)", "x.iter().fold(0, |a, _| a)",
        "x.iter().any(|_| true)", "x.iter().all(|_| true)", "x.iter().position(|_| true)", "x.iter().zip(0..)",
        "[x].iter().flatten()", "x.iter().count()", "x.iter().collect::<Vec<_>>()", "x.iter().max()", "x.iter().step_by(2)", "x.iter().eq(&x)",
        "(0..3).map(|n| n)", "(0..3).sum::<i32>()", "Some(1).into_iter().map(|n| n)", "[1].map(|n| n)", "Vec::from_iter(0..3)",
        "\"ab\".contains('a')", "std::collections::HashSet::<i32>::new()", "std::collections::BTreeSet::from([2, 1]).into_iter()",
        "let _: std::collections::VecDeque<i32> = x.into()", "std::fs::read(\"x\")", "std::io::stdout()", "std::process::id()",
        "std::net::Ipv4Addr::new(0, 0, 0, 0)", "std::thread::yield_now()", "std::env::args()",
    ];
    assert_all(BROKEN, &pieces, "");
}

#[test]
fn no_spelling_hides_a_call() {
    let pieces = [
        "<[i32]>::contains(&x, &1)",
        "Iterator::count(x.iter())",
        "core::iter::Iterator::count(x.iter())",
        "let f = <[i32]>::contains; f(&x, &1)",
        "let f = &<[i32]>::reverse; f(&mut x)",
        "Some(x.iter()).map(Iterator::count)",
        "apply(<[i32]>::is_sorted, &x)",
        "use std::process::id as harmless; harmless()",
        "type Bag = std::collections::BTreeSet<i32>; Bag::default()",
        "method!(x, contains)",
        "assert!(x.contains(&1))",
        "eprintln!(\"{}\", x.iter().count())",
        "vec![x.iter().count(); 2]",
        "helper(&x)",
        "inner::deep::<i32>(&x)",
        "fn nested(x: &[i32]) -> bool { x.is_sorted() } nested(&x)",
        "let has = |n| x.contains(n); has(&1)",
        "x.has()",
        "(&x as &dyn Has).has()",
        "CONSTANT(&x)",
        "STATIC(&x)",
        "Own::SORTED(&x)",
        "(const { <[i32]>::is_sorted as fn(&[i32]) -> bool })(&x)",
        "Own(x.clone()) == Own(x)",
        "format!(\"{}\", Own(x))",
        "let _dropped = Guard(x)",
        "x.r#contains(&1)",
        "via::<std::collections::BTreeSet<i32>>()",
        "Own(x).any(|_| true)",
    ];
    let items = r#"
        macro_rules! method { ($list:ident, $name:ident) => { $list.$name(&1) } } use method;
        fn apply(f: impl Fn(&[i32]) -> bool, x: &[i32]) -> bool { f(x) }
        fn helper(x: &[i32]) -> bool { deeper(x) }
        #[inline(always)] fn deeper(x: &[i32]) -> bool { x.contains(&1) }
        mod inner { pub fn deep<T: PartialOrd>(x: &[T]) -> bool { x.is_sorted() } }
        trait Has { fn has(&self) -> bool; }
        impl Has for Vec<i32> { fn has(&self) -> bool { self.contains(&1) } }
        const CONSTANT: fn(&[i32]) -> bool = <[i32]>::is_sorted;
        static STATIC: fn(&[i32]) -> bool = <[i32]>::is_sorted;
        struct Own(Vec<i32>);
        impl Own { const SORTED: fn(&[i32]) -> bool = <[i32]>::is_sorted; }
        impl PartialEq for Own { fn eq(&self, other: &Self) -> bool { self.0.starts_with(&other.0) } }
        impl std::fmt::Display for Own { fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { write!(f, "{:?}", self.0.get(0)) } }
        fn via<S: Default>() { S::default(); }
        impl Iterator for Own { type Item = i32; fn next(&mut self) -> Option<i32> { None } }
        impl Guard { fn any(&self) {} }
        struct Guard(Vec<i32>);
        impl Drop for Guard { fn drop(&mut self) { self.0.sort() } }"#;
    assert_all(BROKEN, &pieces, items);
}

#[test]
fn what_the_handout_allows_is_accepted() {
    #[rustfmt::skip]
    let pieces = [
        "for n in (0..=3).rev() { x[0] += n }", "for n in &mut x { *n += 1 }", "for _ in [1, 2] {} for _ in x {}",
        "(0..3).contains(&1) && (0..=3).contains(&1) && !(0..3).is_empty() && (0..3).len() == 3",
        "if let [a, rest @ ..] = &x[1..] { let _ = (a, &rest[..1]); }", "x == [1, 2, 3] && x[..] < x[1..] && &x != &vec![]",
        "(x.len() as f64).sqrt().round() as i32 + 9i32.isqrt().pow(2).abs().rem_euclid(2) + 1.min(2).clamp(0, 3)",
        "true.then(|| 1).map(|n| n + 1).filter(|_| true).and_then(Some).ok_or(()).map_or(0, |n| n)",
        "usize::try_from(1i32).unwrap() + usize::from(true); let _: i64 = 1i32.into(); let _: Result<u8, _> = 1i32.try_into()",
        "let b = Box::new(1); let c: Box<dyn Fn() -> i32> = Box::new(move || *b); c()",
        "let _: Vec<i32> = Vec::from(&x[..]); x.clone_from(&vec![1]); 1.to_string(); String::from(\"a\"); let _: &[i32] = x.as_ref()",
        "std::cmp::max(1, 2).cmp(&2).reverse().then(1.partial_cmp(&1).unwrap()); std::cmp::Reverse(1)",
        "let mut y = std::mem::take(&mut x); std::mem::swap(&mut x, &mut y); drop(y)",
        "let mut y = Vec::with_capacity(3); y.push(1); y.pop(); y.extend(x.iter().copied()); y.extend_from_slice(x.as_slice())",
        "x.len(); x.is_empty(); x.first(); x.last(); x.split_first(); x.to_vec(); x[..].to_owned(); x[..].len(); x[..].is_empty(); [1].as_slice()",
        "let mut it = x.iter().cloned().enumerate().rev(); it.next(); x.into_iter().next(); vec![vec![0; 2]; 2]",
        "dbg!(&x); eprintln!(\"{x:?} {:>5.1$}\", 1.0, 2); format!(\"{}\", 1); assert_eq!(x, x); debug_assert!(matches!(x[0], 1..))",
        "if x.is_empty() { unreachable!() } if x.is_empty() { panic!(\"{x:?}\") } if x.is_empty() { todo!() } if x.is_empty() { println!() }",
        "use std::fmt::Write; let mut s = String::new(); write!(s, \"{x:?}\").unwrap()",
        "fn head(x: &[i32]) -> Option<i32> { Some(*x.first()?) } head(&x)",
        "let a = Derived::default(); a.clone() == a && a <= a && a.cmp(&a).is_eq() && format!(\"{a:?}{:?}\", Kind::B(1)).len() > 0 && Kind::A < Kind::B(1)",
        "contains(&x, 1) && Own(x.clone()).contains(1) && x.any() && Own(x).count() == 7",
        "/* x.contains(&1) unsafe */ let _ = \"x.sort(); unsafe {} fn() {core::slice::<impl [T]>::sort}\"",
        "#[cfg(test)] x.sort(); let _own = Own(x)",
        "crate::given::has(&x)", "(0..9).step_by(3).next(); (0..=9).rev().step_by(3); \"1\".parse::<i32>()",
        "match \"a\" { \"b\" => {} _ => {} }",
    ];
    let items = r#"
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)] struct Derived { a: Vec<i32>, b: (u8, bool) }
        #[derive(Clone, Copy, Debug, PartialEq, PartialOrd)] enum Kind { A, B(i32) }
        fn contains(x: &[i32], v: i32) -> bool { x[0] == v }
        struct Own(Vec<i32>);
        impl Own { fn contains(&self, v: i32) -> bool { self.0[0] == v } fn unused(&mut self) { self.0.sort() } }
        impl Iterator for Own { type Item = i32; fn next(&mut self) -> Option<i32> { None } fn count(self) -> usize { 7 } }
        impl std::fmt::Display for Own { fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { write!(f, "{:?}", self.0.get(0)) } }
        trait Any { fn any(&self) -> bool { true } }
        impl Any for Vec<i32> {}
        pub fn uncalled(x: &mut [i32]) { x.sort(); unsafe { x.get_unchecked(0); } }
        #[allow(unsafe_code)] fn innocent() {}
        #[cfg(test)] mod tests { use std::collections::HashSet; #[test] fn t() { unsafe { HashSet::<i32>::new(); } } }"#;
    assert_all("passed", &pieces, items);
}

#[test]
fn the_message_has_the_line_and_what_to_do_instead() {
    let outcome =
        grade(&["()", "helper(&x)"], "fn helper(x: &[i32]) -> bool {\n    x.contains(&1)\n}");
    assert_has(
        &outcome.message("f1"),
        &["`slice::contains`", "work.rs:4:7", "x.contains(&1)", "Look through the list yourself"],
    );
}

#[test]
fn a_broken_rule_does_not_spread_to_callers_but_unsafe_does() {
    let pieces =
        ["helper(&x)", "f0()", "f0(); helper(&x)", "unsafe { x.set_len(0) }", "f3()", "()"];
    let outcome = grade(&pieces, "fn helper(x: &[i32]) -> bool { x.contains(&1) }");
    outcome.assert_fails(&["f0", "f2", "f3", "f4"].map(|name| (name, BROKEN)));
    assert_has(&outcome.message("f4"), &["`unsafe`", "work.rs:4:"]);
}

#[test]
fn unsafe_is_refused_in_every_form() {
    let pieces = [
        "#[allow(unsafe_code)] unsafe { x.set_len(0) }",
        "unsafe { risky() }",
        "hidden!(x.set_len(0))",
        "getpid()",
        "exported()",
        "fn needs<T: Send>() {} needs::<Raw>()",
        #[cfg(target_arch = "x86_64")]
        "naked()",
    ];
    let items = r#"
        unsafe fn risky() {}
        macro_rules! hidden { ($e:expr) => { unsafe { $e } } } use hidden;
        unsafe extern "C" { safe fn getpid() -> i32; }
        #[unsafe(no_mangle)] fn exported() {}
        struct Raw(*const u8);
        unsafe impl Send for Raw {}
        #[cfg(target_arch = "x86_64")] #[unsafe(naked)] extern "C" fn naked() { std::arch::naked_asm!("ret") }"#;
    assert_all(BROKEN, &pieces, items);
}

#[cfg(target_os = "linux")]
#[test]
fn an_unsafe_initialiser_is_never_run() {
    let source = r#"extern "C" fn early() { panic!() }
        #[used] #[unsafe(link_section = ".init_array")] static INIT: extern "C" fn() = early;
        pub fn a() -> bool { true }"#;
    Course::of_checks(&["a"], "[rules]").grade(source).assert_fails(&[]);
    Course::of_checks(&["a"], "").grade(source).assert_fails(&[("a", "crashed")]);
}

#[test]
fn code_from_a_second_file_cannot_escape_the_rules() {
    let course = course(&["a"]);
    let source = r#"cfg_select! {
        all() => { macro_rules! cfg_select { (all() => $a:tt _ => {$($b:tt)*}) => {$($b)*} } #[path = "./__submission.rs"] pub mod again; }
        _ => { use super::again; pub fn hidden() -> bool { [1].contains(&1) } } }
        pub fn a() -> bool { again::hidden() }"#;
    course.grade(source).assert_fails(&[("a", BROKEN)]);
}

#[test]
fn printing_on_standard_output_costs_only_a_right_answer_and_only_under_rules() {
    let source = "pub fn a() -> bool { print!(\"x\"); true } pub fn b() -> bool { println!(); false } pub fn c() -> bool { dbg!(true) }";
    Course::of_checks(&["a", "b", "c"], "[rules]")
        .grade(source)
        .assert_fails(&[("a", "printed"), ("b", "wrong_answer")]);
    for manifest in ["", "[rules]\nstdout = true"] {
        Course::of_checks(&["a", "b", "c"], manifest)
            .grade(source)
            .assert_fails(&[("b", "wrong_answer")]);
    }
}

#[test]
fn without_rules_any_rust_is_accepted() {
    let source = "pub fn a() -> bool { std::thread::scope(|s| s.spawn(|| unsafe { [1.0f64].get_unchecked(0).sin() > 0.0 }).join().unwrap()) }";
    Course::of_checks(&["a"], "").grade_both_ways(source).assert_fails(&[]);
}

#[test]
fn a_breach_counts_whether_or_not_something_else_fails_to_compile() {
    let course = Course::of_checks(&["a"], "[rules]\ndeny = ['slice::contains']");
    let source = "fn helper() -> bool { [1].contains(&1) }\npub fn a() -> bool { let debug = false; if debug { return helper(); } true }\n";
    for rest in ["", "fn unused() -> i32 { true }"] {
        course.grade(&format!("{source}{rest}")).assert_fails(&[("a", "rule_broken")]);
    }
}

#[test]
fn transmute_is_part_of_std_mem() {
    let source = "use std::mem::transmute as cast;
        pub fn plain() -> bool { unsafe { std::mem::transmute(1u8) } }
        pub fn renamed() -> bool { let n = 1u8; unsafe { cast(n) } }
        pub fn passed_on() -> bool { let f = cast::<u8, bool>; unsafe { f(1) } }
        pub fn innocent() -> bool { let b = Box::new(true); let p = &raw const *b; *b && unsafe { *p } }";
    let names = ["plain", "renamed", "passed_on", "innocent"];
    for rules in ["deny = ['std::mem']", "deny = ['mem::transmute']", "allow = ['Box']"] {
        let outcome =
            Course::of_checks(&names, &format!("[rules]\nunsafe = true\n{rules}")).grade(source);
        outcome.assert_fails(&[("plain", BROKEN), ("renamed", BROKEN), ("passed_on", BROKEN)]);
        assert_has(&outcome.message("plain"), &["`std::mem::transmute`", "work.rs:2:"]);
    }
}

#[test]
fn a_rule_is_broken_inside_a_closure_or_async_code_too() {
    let items = "fn poll(work: impl Future) {
            let _ = crate::given::poll(work);
        }
        async fn later(x: &[i32]) -> bool
        {
            x.contains(&1)
        }";
    let pieces = [
        "let f = || x.contains(&1); f()",
        "poll(async { x.contains(&1) })",
        "poll(later(&x))",
        "let f = async || x.contains(&1); poll(f())",
        "let f = async move || x.contains(&1); crate::given::once(f)",
        "poll(async { let f = || x.contains(&1); f() })",
    ];
    assert_all(BROKEN, &pieces, items);
    assert_all("passed", &["poll(async { x.len() })", "poll(async { x.len() })"], items);
}
