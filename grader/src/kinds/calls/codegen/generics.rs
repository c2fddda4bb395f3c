//! Generates a crate that instantiates `std`'s list code for an assignment's types. An unoptimised
//! build reuses those instances, which are otherwise half of a usual submission's code.

use std::collections::BTreeSet;

use crate::assignment::Assignment;
use crate::model::value::{Container, Type};

/// Each type makes the crate slower to compile, and every submission slower to link.
const MAX_TYPES: usize = 12;

/// This code is only compiled, and never run.
const USES: &str = "
fn lists<T: Clone + PartialOrd>(x: &[T], mut v: Vec<T>) {
    let (mut w, a) = (Vec::with_capacity(1), x[0].clone());
    w.push(a.clone()); w.extend_from_slice(&x[1..]); w.extend(Vec::<T>::new()); w.extend(x[..1].iter().cloned());
    v.pop(); v[0] = w[0].clone();
    let _ = (x.first(), x.last(), x.split_first(), x.is_empty(), x.to_vec(), x.to_owned(), &x[0..1], x.contains(&a));
    let _ = (v.len(), v.is_empty(), &v[1..], v.as_slice(), &*v, w == v, w != v, w == x, x == x, vec![a.clone()], vec![a.clone(); 2]);
    for b in x { let _ = (b == &a, b != &a, b < &a, b <= &a, b > &a, b >= &a, *b == a, *b != a, *b < a, *b <= a, *b > a, *b >= a); }
    for _ in &v {} for _ in x.iter() {} for _ in x.iter().enumerate() {} for _ in x.iter().rev() {} for _ in x.iter().cloned() {}
    for _ in w.clone() {}
}
pub fn numbers() {
    for _ in 0..1_i32 {} for _ in 0..=1_i32 {} for _ in 0..1_usize {} for _ in (0..1_usize).rev() {} (0..1).contains(&1_i32);
    let _ = (1_usize.isqrt(), 1_i32.abs(), 1_i32.clone(), 1_i32.eq(&1), 1_i32.max(1), 1_i32.min(1), usize::try_from(1_i32));
}
";

pub fn source(assignment: &Assignment) -> String {
    let mut pending: Vec<_> = assignment
        .calls
        .instances()
        .into_keys()
        .flat_map(|it| assignment.calls.functions[it.function].case_types(it))
        .map(|ty| ty.owned())
        .collect();
    let mut elements = BTreeSet::new();
    while let Some(ty) = pending.pop() {
        let is_unusual = |part: &Type| {
            matches!(
                part,
                Type::Given(..) | Type::Std(Container::BTreeMap | Container::BTreeSet, _)
            )
        };
        if let Type::Std(Container::Vec, of) = &ty
            && !ty.has(&is_unusual)
        {
            elements.insert((of[0].code().len(), of[0].code()));
        }
        pending.extend_from_slice(ty.parts());
    }
    let uses =
        elements.iter().take(MAX_TYPES).map(|(_, ty)| format!("lists::<{ty}>(&[], Vec::new());"));
    format!("use std::cmp::Ordering;{USES}pub fn all() {{ {} }}", String::from_iter(uses))
}
